// Package rowexpr evaluates HCL expressions over rows of JSON.
//
// An expression means what HCL's evaluator makes of it (evaluate.go), except
// that a missing field is null (nodes.go). That evaluator is slow, so a Reader
// gives it only the fields that are named (pick.go), remembers its answers, and
// tries a shortcut first (shortcut.go). A value that is only copied is never
// decoded, and so keeps its bytes (reader.go).
package rowexpr

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// The names by which an expression sees its row.
const (
	Row    = "row"
	Source = "source"
)

// Sensitive is the summary of Bind's error for a value that has a mark.
const Sensitive = "Sensitive value"

type node = hclsyntax.Expression

// Expr is an expression in which all that does not depend on the row has been
// evaluated. It is safe for concurrent use. The zero Expr stands for none.
type Expr struct{ root node }

// Bind parses the expression at a range of file and checks it. variables holds
// every name but Row and Source.
func Bind(file []byte, at hcl.Range, variables map[string]cty.Value) (Expr, hcl.Diagnostics) {
	// The tree is rewritten in place, so it cannot be the caller's. A heredoc needs the newline.
	root, diags := hclsyntax.ParseExpression(slices.Concat(at.SliceBytes(file), []byte("\n")), at.Filename, at.Start)
	if diags.HasErrors() {
		return Expr{}, diags
	}
	b := newBinder(variables)
	root = b.bindCopied(guardLoops(root))
	if b.diags == nil {
		b.check(root, true)
	}
	if b.steps.spent() {
		b.errorf(at, "Too many steps", "The for expressions take more than %d steps. Nest fewer of them, or loop over less.", maxSteps)
	}
	if b.diags != nil {
		return Expr{}, b.diags
	}
	return Expr{root}, nil
}

// IsSet reports whether e is an expression, and one that is not plainly null.
func (e Expr) IsSet() bool {
	v, isConstant := constant(taken(e.root))
	return e.root != nil && (!isConstant || !v.IsNull())
}

// Known reports whether every value that e was bound to is known.
func (e Expr) Known() bool {
	for n := range descendants(e.root) {
		if v, ok := constant(n); ok && !v.IsWhollyKnown() {
			return false
		}
	}
	return true
}

// Range returns where e is written.
func (e Expr) Range() hcl.Range { return e.root.Range() }

// Type returns the type that e has for every row, or cty.DynamicPseudoType.
func (e Expr) Type() cty.Type {
	v, _ := newBinder(nil).forAnyRow(e.root) // Bind has reported the errors
	return v.Type()
}

// String returns e as HCL in one fixed layout, with values in the place of
// their names. Two expressions with the same text mean the same.
func (e Expr) String() string { return format(e.root) }

// Member is one attribute of an object.
type Member struct {
	Key   string
	Value Expr
}

// Members returns the attributes of an object whose keys do not depend on the
// row. If it is written out, they are in that order, repeats included.
func (e Expr) Members() (members []Member, ok bool) {
	switch n := taken(e.root).(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range n.Items {
			key, ok := constantText(item.KeyExpr)
			if !ok {
				return nil, false
			}
			members = append(members, Member{key, Expr{item.ValueExpr}})
		}
		return members, true
	case *hclsyntax.LiteralValueExpr:
		if t := n.Val.Type(); n.Val.IsNull() || !n.Val.IsKnown() || !t.IsObjectType() && !t.IsMapType() {
			return nil, false
		}
		for key, v := range n.Val.Elements() {
			members = append(members, Member{key.AsString(), Expr{literal(v, n.SrcRange)}})
		}
		return members, true
	}
	return nil, false
}

// taken looks through conditions that are the same for every row.
func taken(n node) node {
	if c, ok := n.(*hclsyntax.ConditionalExpr); ok {
		if is(c.Condition, cty.True) {
			return taken(c.TrueResult)
		} else if is(c.Condition, cty.False) {
			return taken(c.FalseResult)
		}
	}
	return n
}
