package rowexpr

import (
	"math"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A shortcut returns the value that HCL would give a node for the row at hand.
// In any doubt it declines, by returning nil, and HCL is asked.
type shortcut func() []byte

// shortcuts makes those that work on one Reader's row.
type shortcuts struct{ *Reader }

// of returns nil for a kind of node that has no shortcut.
func (s shortcuts) of(n node) shortcut {
	switch n := unguarded(n).(type) {
	case *hclsyntax.LiteralValueExpr:
		v := exactJSON(n.Val)
		return func() []byte { return v }
	case *field:
		slot := s.slot(n)
		return func() []byte {
			if c := slot.json[0]; c == '{' || c == '[' {
				return opaqueValue
			}
			return slot.json
		}
	case *hclsyntax.UnaryOpExpr:
		return s.not(n)
	case *hclsyntax.BinaryOpExpr:
		return s.binary(n)
	case *hclsyntax.ConditionalExpr:
		return s.conditional(n)
	case *hclsyntax.TemplateExpr:
		return s.template(n)
	case *hclsyntax.IndexExpr:
		return s.group(n)
	case *hclsyntax.FunctionCallExpr:
		if !n.ExpandFinal {
			return s.call(n)
		}
	}
	return nil
}

// operand is never nil. A node without a shortcut is left to HCL, which then
// remembers it by its own fields and not by those of the whole expression.
func (s shortcuts) operand(n node) shortcut {
	if own := s.of(n); own != nil {
		return own
	}
	evaluate := s.evaluator(Expr{n})
	return func() []byte {
		// Of any other kind of value, JSON loses the type or some digits.
		if v := evaluate().json; kindOf(v) == '"' || kindOf(v) == 't' {
			return v
		}
		return nil
	}
}

func (s shortcuts) operands(nodes []node) (all []shortcut) {
	for _, n := range nodes {
		all = append(all, s.operand(n))
	}
	return all
}

// exactJSON returns a constant as JSON if that loses nothing of it.
func exactJSON(v cty.Value) []byte {
	if v.RawEquals(nullValue) {
		return null
	} else if v.IsNull() || !v.Type().IsPrimitiveType() {
		return nil
	}
	json, err := appendValue(nil, v)
	if err != nil || v.Type() == cty.Number && cty.MustParseNumberVal(string(json)).AsBigFloat().Text('p', 0) != v.AsBigFloat().Text('p', 0) {
		return nil
	}
	return json
}

func (s shortcuts) not(n *hclsyntax.UnaryOpExpr) shortcut {
	if n.Op != hclsyntax.OpLogicalNot {
		return nil
	}
	operand := s.operand(n.Val)
	return func() []byte {
		if v := operand(); kindOf(v) == 't' {
			return truth(v[0] == 'f')
		}
		return nil
	}
}

// orders tells, for each comparison, its result when the left is less, equal and greater.
var orders = map[*hclsyntax.Operation][3]bool{
	hclsyntax.OpLessThan:           {true, false, false},
	hclsyntax.OpLessThanOrEqual:    {true, true, false},
	hclsyntax.OpGreaterThan:        {false, false, true},
	hclsyntax.OpGreaterThanOrEqual: {false, true, true},
}

// arithmetic holds operations on natural numbers.
var arithmetic = map[*hclsyntax.Operation]func(x, y int64) (int64, bool){
	hclsyntax.OpAdd:      func(x, y int64) (int64, bool) { return x + y, true },
	hclsyntax.OpSubtract: func(x, y int64) (int64, bool) { return x - y, true },
	hclsyntax.OpMultiply: func(x, y int64) (int64, bool) { return x * y, x <= math.MaxInt64/max(y, 1) },
	hclsyntax.OpModulo:   func(x, y int64) (int64, bool) { return x % max(y, 1), y > 0 },
}

func (s shortcuts) binary(n *hclsyntax.BinaryOpExpr) shortcut {
	left, right := s.operand(n.LHS), s.operand(n.RHS)
	if results, ok := orders[n.Op]; ok {
		return func() []byte {
			if order, ok := compareNumbers(left(), right()); ok {
				return truth(results[order+1])
			}
			return nil
		}
	}
	if compute, ok := arithmetic[n.Op]; ok {
		return func() []byte {
			x, okX := natural(left())
			y, okY := natural(right())
			if z, ok := compute(x, y); ok && okX && okY {
				return s.hold(strconv.AppendInt(s.room(), z, 10))
			}
			return nil
		}
	}
	switch n.Op {
	case hclsyntax.OpEqual, hclsyntax.OpNotEqual:
		want := n.Op == hclsyntax.OpEqual
		return func() []byte {
			if equal, ok := s.equal(left(), right()); ok {
				return truth(equal == want)
			}
			return nil
		}
	case hclsyntax.OpLogicalAnd:
		return logical(left, right, 'f', isBool(n.RHS))
	case hclsyntax.OpLogicalOr:
		return logical(left, right, 't', isBool(n.RHS))
	}
	return nil
}

// logical returns && or ||. When the left decides, HCL forgives a failure on
// the right, but not a value that is no bool.
func logical(left, right shortcut, decisive byte, rightIsBool bool) shortcut {
	return func() []byte {
		a := left()
		if kindOf(a) != 't' {
			return nil
		} else if a[0] == decisive && rightIsBool {
			return a
		}
		switch b := right(); {
		case kindOf(b) != 't':
			return nil
		case a[0] == decisive:
			return a
		default:
			return b
		}
	}
}

// isBool reports whether n either fails or is a bool.
func isBool(n node) bool {
	switch n := n.(type) {
	case *hclsyntax.UnaryOpExpr:
		return n.Op.Type == cty.Bool
	case *hclsyntax.BinaryOpExpr:
		return n.Op.Type == cty.Bool
	case *hclsyntax.FunctionCallExpr:
		return n.Name == "can" || n.Name == "contains" || predicates[n.Name] != nil
	}
	return false
}

// conditional looks at both results, since HCL converts them to one type.
func (s shortcuts) conditional(n *hclsyntax.ConditionalExpr) shortcut {
	nodes := []node{n.TrueResult, n.FalseResult}
	condition, results := s.operand(n.Condition), s.operands(nodes)
	return func() []byte {
		c := condition()
		if kindOf(c) != 't' {
			return nil
		}
		chosen, other := 0, 1
		if c[0] == 'f' {
			chosen, other = 1, 0
		}
		v := results[chosen]()
		if isUntypedNull(nodes[chosen], v) {
			return v
		}
		if w := results[other](); isPrimitive(kindOf(v)) && (kindOf(w) == kindOf(v) || isUntypedNull(nodes[other], w)) {
			return v
		}
		return nil
	}
}

// isUntypedNull tells a null that converts nothing from, say, a null string.
func isUntypedNull(n node, v []byte) bool {
	switch n.(type) {
	case *field, *hclsyntax.LiteralValueExpr:
		return kindOf(v) == 'n'
	}
	return false
}

func (s shortcuts) template(n *hclsyntax.TemplateExpr) shortcut {
	parts := s.operands(n.Parts)
	return func() []byte {
		var buffer [128]byte
		out := buffer[:0]
		for _, part := range parts {
			text, ok := s.spelling(part())
			if !ok {
				return nil
			}
			out = append(out, text...)
		}
		return s.quote(out)
	}
}
