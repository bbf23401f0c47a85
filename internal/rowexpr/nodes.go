package rowexpr

import (
	"iter"
	"math/big"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// This file holds what a bound tree has beyond HCL's own kinds of node.

var nullValue = cty.NullVal(cty.DynamicPseudoType)

// field is a fixed path into the row or the source. To HCL it is a variable
// whose name is that path.
type field struct {
	hclsyntax.ScopeTraversalExpr
	root string
	path []key
}

// key is one step of a path: a name in an object, or an index in an array.
type key struct {
	name  string
	index int // below 0 if it can be none
}

func newField(root, name string, path []key, at hcl.Range) *field {
	variable := hcl.Traversal{hcl.TraverseRoot{Name: name, SrcRange: at}}
	return &field{hclsyntax.ScopeTraversalExpr{Traversal: variable, SrcRange: at}, root, path}
}

func (f *field) name() string { return f.Traversal.RootName() }

// child returns the field that a constant string or number names in f.
func (f *field) child(index node, at hcl.Range) (*field, bool) {
	name, ok := constantText(index)
	if !ok {
		return nil, false
	}
	k := key{name: name, index: -1}
	if n, err := cty.ParseNumberVal(name); err == nil {
		if i, accuracy := n.AsBigFloat().Int64(); accuracy == big.Exact {
			k.index = int(i)
		}
	}
	return newField(f.root, f.name()+formatStep(index), append(slices.Clip(f.path), k), at), true
}

// lookup is an index or attribute that is null where HCL's would fail.
type lookup struct{ hclsyntax.IndexExpr }

func (l *lookup) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	from, diags := l.Collection.Value(ctx)
	index, more := l.Key.Value(ctx)
	if diags = append(diags, more...); diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	if t := from.Type(); (t.IsTupleType() || t.IsListType()) && checkNumeral(ctx, index) != nil {
		return nullValue, nil
	}
	if v, failed := hcl.Index(from, index, nil); failed == nil {
		return v, nil
	}
	return nullValue, nil
}

// guard is an expression whose value is checked against a limit before it is used.
type guard struct {
	hclsyntax.ParenthesesExpr
	check func(*hcl.EvalContext, cty.Value) error
}

func guarded(n node, check func(*hcl.EvalContext, cty.Value) error) node {
	return &guard{hclsyntax.ParenthesesExpr{Expression: n, SrcRange: n.Range()}, check}
}

func (g *guard) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := g.Expression.Value(ctx)
	if plain, _ := v.Unmark(); plain.IsKnown() && !plain.IsNull() {
		if err := g.check(ctx, plain); err != nil {
			return cty.DynamicVal, append(diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Past a limit", Detail: err.Error(), Subject: &g.SrcRange})
		}
	}
	return v, diags
}

func unguarded(n node) node {
	if g, ok := n.(*guard); ok {
		return g.Expression
	}
	return n
}

func literal(v cty.Value, at hcl.Range) node {
	return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: at}
}

func constant(n node) (cty.Value, bool) {
	if l, ok := n.(*hclsyntax.LiteralValueExpr); ok {
		return l.Val, true
	}
	return cty.NilVal, false
}

func is(n node, want cty.Value) bool {
	v, ok := constant(n)
	return ok && v.RawEquals(want)
}

// constantText returns a constant as HCL converts it to a string.
func constantText(n node) (string, bool) {
	v, ok := constant(n)
	if !ok || !v.IsKnown() || v.IsNull() {
		return "", false
	}
	v, err := convert.Convert(v, cty.String)
	if err != nil {
		return "", false
	}
	return v.AsString(), true
}

// children returns the places in n that hold an expression.
func children(n node) (places []*node) {
	each := func(list []node) []*node {
		for i := range list {
			places = append(places, &list[i])
		}
		return places
	}
	switch n := n.(type) {
	case *guard:
		return []*node{&n.Expression}
	case *lookup:
		return []*node{&n.Collection, &n.Key}
	case *hclsyntax.IndexExpr:
		return []*node{&n.Collection, &n.Key}
	case *hclsyntax.SplatExpr:
		return []*node{&n.Source, &n.Each}
	case *hclsyntax.UnaryOpExpr:
		return []*node{&n.Val}
	case *hclsyntax.BinaryOpExpr:
		return []*node{&n.LHS, &n.RHS}
	case *hclsyntax.ConditionalExpr:
		return []*node{&n.Condition, &n.TrueResult, &n.FalseResult}
	case *hclsyntax.TemplateJoinExpr:
		return []*node{&n.Tuple}
	case *hclsyntax.TemplateExpr:
		return each(n.Parts)
	case *hclsyntax.FunctionCallExpr:
		return each(n.Args)
	case *hclsyntax.TupleConsExpr:
		return each(n.Exprs)
	case *hclsyntax.ObjectConsExpr:
		for i := range n.Items {
			places = append(places, &n.Items[i].KeyExpr, &n.Items[i].ValueExpr)
		}
	case *hclsyntax.ForExpr:
		return slices.DeleteFunc([]*node{&n.CollExpr, &n.KeyExpr, &n.ValExpr, &n.CondExpr}, func(p *node) bool { return *p == nil })
	}
	return places
}

// descendants yields a bound node and all that is below it.
func descendants(root node) iter.Seq[node] {
	return func(yield func(node) bool) {
		for todo := []node{root}; len(todo) > 0 && yield(todo[0]); todo = todo[1:] {
			for _, child := range children(todo[0]) {
				todo = append(todo, *child)
			}
		}
	}
}
