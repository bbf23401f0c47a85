package rowexpr

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// maxShownBytes is the size past which a value is shown as a hash.
const maxShownBytes = 2000

// Ranks of what binds ever more tightly, around those of the binary operators.
const (
	rankConditional = 0
	rankUnary       = 7
	rankTerm        = 8
)

var operators = map[*hclsyntax.Operation]struct {
	symbol string
	rank   int
}{
	hclsyntax.OpLogicalOr:          {"||", 1},
	hclsyntax.OpLogicalAnd:         {"&&", 2},
	hclsyntax.OpEqual:              {"==", 3},
	hclsyntax.OpNotEqual:           {"!=", 3},
	hclsyntax.OpLessThan:           {"<", 4},
	hclsyntax.OpLessThanOrEqual:    {"<=", 4},
	hclsyntax.OpGreaterThan:        {">", 4},
	hclsyntax.OpGreaterThanOrEqual: {">=", 4},
	hclsyntax.OpAdd:                {"+", 5},
	hclsyntax.OpSubtract:           {"-", 5},
	hclsyntax.OpMultiply:           {"*", 6},
	hclsyntax.OpDivide:             {"/", 6},
	hclsyntax.OpModulo:             {"%", 6},
	hclsyntax.OpLogicalNot:         {"!", rankUnary},
	hclsyntax.OpNegate:             {"-", rankUnary},
}

// format returns a bound node as HCL.
func format(n node) string {
	switch n := unguarded(n).(type) {
	case *hclsyntax.LiteralValueExpr:
		text := formatValue(n.Val)
		if len(text) > maxShownBytes {
			return fmt.Sprintf("(a value with the SHA-256 %x)", sha256.Sum256([]byte(text)))
		}
		return text
	case *field:
		return n.name()
	case *hclsyntax.ScopeTraversalExpr:
		return formatTraversal(n.Traversal)
	case *lookup:
		return format(&n.IndexExpr)
	case *hclsyntax.IndexExpr:
		return operand(n.Collection, rankTerm) + formatStep(n.Key)
	case *hclsyntax.SplatExpr:
		return operand(n.Source, rankTerm) + "[*]" + format(n.Each)
	case *hclsyntax.UnaryOpExpr:
		return operators[n.Op].symbol + operand(n.Val, rankUnary)
	case *hclsyntax.BinaryOpExpr:
		op := operators[n.Op]
		return operand(n.LHS, op.rank) + " " + op.symbol + " " + operand(n.RHS, op.rank+1)
	case *hclsyntax.ConditionalExpr:
		return operand(n.Condition, rankConditional+1) + " ? " + format(n.TrueResult) + " : " + format(n.FalseResult)
	case *hclsyntax.FunctionCallExpr:
		if n.ExpandFinal {
			return n.Name + "(" + list(n.Args, format) + "...)"
		}
		return n.Name + "(" + list(n.Args, format) + ")"
	case *hclsyntax.TupleConsExpr:
		return "[" + list(n.Exprs, format) + "]"
	case *hclsyntax.ObjectConsExpr:
		return braces(list(n.Items, func(item hclsyntax.ObjectConsItem) string {
			return formatKey(item.KeyExpr) + " = " + format(item.ValueExpr)
		}))
	case *hclsyntax.TemplateExpr:
		return formatTemplate(n)
	case *hclsyntax.TemplateJoinExpr:
		return `join("", ` + format(n.Tuple) + ")"
	case *hclsyntax.ForExpr:
		return formatLoop(n)
	}
	return "" // the item of a splat
}

// operand puts n in parentheses unless it has at least the given rank.
func operand(n node, rank int) string {
	own := rankTerm
	switch n := unguarded(n).(type) {
	case *hclsyntax.ConditionalExpr:
		own = rankConditional
	case *hclsyntax.BinaryOpExpr:
		own = operators[n.Op].rank
	case *hclsyntax.UnaryOpExpr, *hclsyntax.SplatExpr:
		own = rankUnary
	}
	if own < rank {
		return "(" + format(n) + ")"
	}
	return format(n)
}

func list[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}

func braces(text string) string {
	if text == "" {
		return "{}"
	}
	return "{ " + text + " }"
}

func formatTraversal(t hcl.Traversal) string { return string(hclwrite.TokensForTraversal(t).Bytes()) }

func formatStep(index node) string {
	if name, ok := constantText(index); ok && hclsyntax.ValidIdentifier(name) {
		return "." + name
	}
	return "[" + format(index) + "]"
}

func formatKey(key node) string {
	switch name, ok := constantText(key); {
	case !ok:
		return "(" + format(key) + ")"
	case hclsyntax.ValidIdentifier(name) && name != "for":
		return name
	}
	return format(key)
}

func formatTemplate(n *hclsyntax.TemplateExpr) string {
	var out strings.Builder
	for _, part := range n.Parts {
		text := format(part)
		// Next to another part, a dollar or percent sign could start something else.
		if v, ok := constant(part); ok && v.Type() == cty.String && text[0] == '"' && !strings.ContainsAny(text, "$%") {
			out.WriteString(text[1 : len(text)-1])
		} else {
			out.WriteString("${" + text + "}")
		}
	}
	if len(n.Parts) == 1 {
		out.WriteString(`${""}`) // one part alone would keep its type
	}
	return `"` + out.String() + `"`
}

func formatLoop(n *hclsyntax.ForExpr) string {
	text := "for " + strings.TrimPrefix(n.KeyVar+", "+n.ValVar, ", ") + " in " + operand(n.CollExpr, rankConditional+1) + " : "
	if n.KeyExpr != nil {
		text += format(n.KeyExpr) + " => "
	}
	if text += format(n.ValExpr); n.Group {
		text += " ..."
	}
	if n.CondExpr != nil {
		text += " if " + format(n.CondExpr)
	}
	if n.KeyExpr != nil {
		return braces(text)
	}
	return "[" + text + "]"
}

// formatValue tells a list from a set and a tuple, as they act differently.
func formatValue(v cty.Value) string {
	t := v.Type()
	var text string
	switch {
	case !v.IsKnown():
		return "(unknown)"
	case v.IsNull() && t.IsPrimitiveType():
		return "to" + t.FriendlyName() + "(null)"
	case v.IsNull() || t.IsPrimitiveType():
		return string(hclwrite.TokensForValue(v).Bytes())
	case t.IsObjectType() || t.IsMapType():
		var items []string
		for key, element := range v.Elements() {
			items = append(items, formatKey(literal(key, hcl.Range{}))+" = "+formatValue(element))
		}
		text = braces(strings.Join(items, ", "))
	default:
		text = "[" + list(v.AsValueSlice(), formatValue) + "]"
	}
	if t.IsCollectionType() {
		kind, _, _ := strings.Cut(t.FriendlyName(), " ")
		return "to" + kind + "(" + text + ")"
	}
	return text
}
