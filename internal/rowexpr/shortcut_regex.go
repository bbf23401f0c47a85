package rowexpr

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kayak/internal/funcs"
	"kayak/internal/jsonrow"
)

// HCL's functions compile their pattern at each call. These compile it once.

// pattern returns that of a call of regex, if it is constant and no two groups share a name.
func pattern(n node) *regexp.Regexp {
	call, ok := n.(*hclsyntax.FunctionCallExpr)
	if !ok || call.Name != "regex" || call.ExpandFinal {
		return nil
	}
	text, ok := constantText(call.Args[0])
	re, err := regexp.Compile(text)
	if !ok || err != nil {
		return nil
	}
	for i, name := range re.SubexpNames() {
		if name != "" && re.SubexpIndex(name) != i {
			return nil
		}
	}
	return re
}

// onMatch gives f the text and the places of the groups, the whole match first.
func (s shortcuts) onMatch(re *regexp.Regexp, arg node, f func(text []byte, places []int) []byte) shortcut {
	return s.onText(arg, func(text []byte) []byte {
		if places := re.FindSubmatchIndex(text); places != nil {
			return f(text, places)
		}
		return noMatchValue
	})
}

func appendGroup(dst, text []byte, places []int, i int) []byte {
	if places[2*i] < 0 {
		return append(dst, null...)
	}
	return jsonrow.AppendString(dst, normal(text[places[2*i]:places[2*i+1]]))
}

func (s shortcuts) regex(n *hclsyntax.FunctionCallExpr) shortcut {
	re := pattern(n)
	if re == nil {
		return nil
	}
	names := re.SubexpNames()[1:]
	return s.onMatch(re, n.Args[1], func(text []byte, places []int) []byte {
		if len(names) == 0 {
			return s.hold(appendGroup(s.room(), text, places, 0))
		}
		brackets := "{}"
		if names[0] == "" {
			brackets = "[]"
		}
		out := append(s.room(), brackets[0])
		for i, name := range names {
			if name != "" {
				out = append(append(append(out, '"'), name...), `":`...) // a group's name needs no escape
			}
			out = append(appendGroup(out, text, places, i+1), ',')
		}
		out[len(out)-1] = brackets[1]
		return s.hold(out)
	})
}

// group returns one group of a call of regex.
func (s shortcuts) group(n *hclsyntax.IndexExpr) shortcut {
	re := pattern(n.Collection)
	name, ok := constantText(n.Key)
	if re == nil || !ok || re.NumSubexp() == 0 {
		return nil
	}
	names := re.SubexpNames()[1:]
	i := slices.Index(names, name)
	if names[0] == "" {
		i = -1
		if index, err := strconv.Atoi(name); err == nil && index < len(names) {
			i = index
		}
	}
	if i < 0 {
		return nil
	}
	return s.onMatch(re, n.Collection.(*hclsyntax.FunctionCallExpr).Args[1], func(text []byte, places []int) []byte {
		return s.hold(appendGroup(s.room(), text, places, i+1))
	})
}

func (s shortcuts) replace(n *hclsyntax.FunctionCallExpr) shortcut {
	old, okOld := constantText(n.Args[1])
	with, okWith := constantText(n.Args[2])
	if !okOld || !okWith {
		return nil
	}
	replace := func(text, with []byte) []byte { return bytes.ReplaceAll(text, []byte(old), with) }
	if pattern, ok := funcs.Pattern(old); ok {
		re, err := regexp.Compile(string(normal([]byte(pattern))))
		if err != nil {
			return nil
		}
		replace = re.ReplaceAll
	}
	return s.onText(n.Args[0], func(text []byte) []byte { return s.quote(replace(text, []byte(with))) })
}
