package rowexpr

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var (
	mappings = map[string]func([]byte) []byte{
		"lower": bytes.ToLower, "upper": bytes.ToUpper, "trimspace": bytes.TrimSpace,
		"tostring": func(text []byte) []byte { return text },
		"sha256": func(text []byte) []byte {
			sum := sha256.Sum256(text)
			return hex.AppendEncode(nil, sum[:])
		},
	}
	predicates = map[string]func(text, part []byte) bool{
		"startswith": bytes.HasPrefix, "endswith": bytes.HasSuffix, "strcontains": bytes.Contains,
	}
)

// call may count on the number of arguments, which Bind has checked.
func (s shortcuts) call(n *hclsyntax.FunctionCallExpr) shortcut {
	if f := mappings[n.Name]; f != nil {
		return s.onText(n.Args[0], func(text []byte) []byte { return s.quote(f(text)) })
	}
	if f := predicates[n.Name]; f != nil {
		second := s.operand(n.Args[1])
		return s.onText(n.Args[0], func(text []byte) []byte {
			if part, ok := s.spelling(second()); ok {
				return truth(f(text, part))
			}
			return nil
		})
	}
	switch n.Name {
	case "tonumber":
		return s.onText(n.Args[0], plainNumber)
	case "contains":
		return s.contains(n.Args[0], n.Args[1])
	case "coalesce":
		return s.coalesce(n.Args)
	case "try":
		return s.try(n.Args)
	case "can":
		return s.can(n.Args)
	case "regex":
		return s.regex(n)
	case "replace":
		return s.replace(n)
	case "parsetime":
		return s.parseTime(n)
	case "formatdate":
		return s.formatDate(n)
	}
	return nil
}

// onText applies f to an argument that HCL converts to a string.
func (s shortcuts) onText(arg node, f func(text []byte) []byte) shortcut {
	operand := s.operand(arg)
	return func() []byte {
		if text, ok := s.spelling(operand()); ok {
			return f(text)
		}
		return nil
	}
}

// contains looks for a string in a constant list.
func (s shortcuts) contains(list, arg node) shortcut {
	v, ok := constant(list)
	if !ok || v.IsNull() || !v.CanIterateElements() || v.Type().IsObjectType() || v.Type().IsMapType() {
		return nil
	}
	members := map[string]bool{}
	for _, element := range v.Elements() {
		if element.IsNull() || element.Type() != cty.String {
			return nil
		}
		members[element.AsString()] = true
	}
	operand := s.operand(arg)
	return func() []byte {
		if text, ok := s.text(operand()); ok {
			return truth(members[string(text)])
		}
		return nil
	}
}

// coalesce needs all that is not null to be of one type, or HCL would convert it.
func (s shortcuts) coalesce(args []node) shortcut {
	operands := s.operands(args)
	return func() (first []byte) {
		var kind byte
		for i, operand := range operands {
			v := operand()
			switch k := kindOf(v); {
			case isUntypedNull(args[i], v):
				continue
			case !isPrimitive(k) || kind != declined && k != kind:
				return nil
			default:
				kind = k
			}
			if first == nil && string(v) != `""` {
				first = v
			}
		}
		return first
	}
}

func (s shortcuts) try(args []node) shortcut {
	operands := s.operands(args)
	return func() []byte {
		for _, operand := range operands {
			if v := operand(); kindOf(v) != noMatch {
				return v
			}
		}
		return nil
	}
}

func (s shortcuts) can(args []node) shortcut {
	if len(args) != 1 {
		return nil
	}
	operand := s.operand(args[0])
	return func() []byte {
		if v := operand(); v != nil {
			return truth(v[0] != noMatch)
		}
		return nil
	}
}
