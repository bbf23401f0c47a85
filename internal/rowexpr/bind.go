package rowexpr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// sourceFields are the attributes of Source.
var sourceFields = []string{"path", "received_at", "headers", "topic", "partition", "offset", "key"}

// binder rewrites a parsed tree: constants become literals, paths into the row
// become fields, and parentheses go.
type binder struct {
	ctx      *hcl.EvalContext
	steps    *meter
	loopVars []string // of the for expressions around the node at hand
	diags    hcl.Diagnostics
}

func newBinder(variables map[string]cty.Value) *binder {
	b := new(binder)
	b.ctx, b.steps = meteredContext()
	b.ctx = b.ctx.NewChild()
	b.ctx.Variables = variables
	return b
}

func (b *binder) errorf(at hcl.Range, summary, detail string, args ...any) {
	b.diags = append(b.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at})
}

// bindCopied leaves an object as it is written, since its value would have no order.
func (b *binder) bindCopied(n node) node {
	object, ok := n.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return b.bind(n)
	}
	for i, item := range object.Items {
		object.Items[i] = hclsyntax.ObjectConsItem{KeyExpr: b.bind(item.KeyExpr), ValueExpr: b.bindCopied(item.ValueExpr)}
	}
	return object
}

func (b *binder) bind(n node) node {
	// A constant that fails is kept, for try to catch or for check to report.
	if !b.varies(n) {
		if v, diags := n.Value(b.ctx); !diags.HasErrors() {
			if v.ContainsMarked() {
				b.errorf(n.Range(), Sensitive, "It would be stored with the rows.")
				v = cty.DynamicVal
			} else if !v.IsWhollyKnown() && cty.ObjectVal(b.ctx.Variables).IsWhollyKnown() {
				b.errorf(n.Range(), "No value", "HCL gives this no value. Look for a null where a function or operator needs a type.")
			}
			return literal(v, n.Range())
		}
	}
	switch n := n.(type) {
	case *hclsyntax.ParenthesesExpr:
		return b.bind(n.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return b.bind(n.Wrapped)
	case *hclsyntax.ObjectConsKeyExpr:
		if _, ambiguous := n.Wrapped.(*hclsyntax.ScopeTraversalExpr); ambiguous && !n.ForceNonLiteral {
			return n // its value is the error that says so
		}
		return b.bind(n.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		return b.reference(n)
	case *hclsyntax.RelativeTraversalExpr:
		return b.traverse(b.bind(n.Source), n.Traversal)
	case *hclsyntax.IndexExpr:
		return b.index(b.bind(n.Collection), b.bind(n.Key), n.Range())
	case *hclsyntax.ForExpr:
		n.CollExpr = b.bind(n.CollExpr)
		outer := b.loopVars
		defer func() { b.loopVars = outer }()
		b.loopVars = append(outer, n.KeyVar, n.ValVar) //nolint:gocritic // outer is put back
		b.bindAll(children(n)[1:])
	default:
		b.bindAll(children(n))
		if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && call.Name == "lookup" && len(call.Args) > 1 {
			call.Args[1] = headerName(call.Args[0], call.Args[1])
		}
		guardNumerals(n)
	}
	return n
}

func (b *binder) bindAll(places []*node) {
	for _, place := range places {
		*place = b.bind(*place)
	}
}

// varies reports whether a parsed node has a value only with a row, or in a loop or splat.
func (b *binder) varies(n node) bool {
	switch n := n.(type) {
	case *guard, *hclsyntax.AnonSymbolExpr:
		return true
	case *hclsyntax.RelativeTraversalExpr:
		return b.varies(n.Source)
	case *hclsyntax.IndexExpr:
		return b.varies(n.Collection) || b.varies(n.Key)
	case *hclsyntax.SplatExpr:
		if b.varies(n.Source) {
			return true
		}
	}
	return slices.ContainsFunc(n.Variables(), func(ref hcl.Traversal) bool {
		name := ref.RootName()
		return name == Row || name == Source || slices.Contains(b.loopVars, name)
	})
}

func (b *binder) reference(n *hclsyntax.ScopeTraversalExpr) node {
	name, at := n.Traversal.RootName(), n.Traversal[0].SourceRange()
	switch {
	case slices.Contains(b.loopVars, name):
		return b.traverse(&hclsyntax.ScopeTraversalExpr{Traversal: n.Traversal[:1], SrcRange: at}, n.Traversal[1:])
	case name == Row || name == Source:
		return b.traverse(newField(name, name, nil, at), n.Traversal[1:])
	}
	return n
}

func (b *binder) traverse(from node, steps hcl.Traversal) node {
	for _, step := range steps {
		var index cty.Value
		switch step := step.(type) {
		case hcl.TraverseAttr:
			index = cty.StringVal(step.Name)
		case hcl.TraverseIndex:
			index = step.Key
		}
		from = b.index(from, literal(index, step.SourceRange()), hcl.RangeBetween(from.Range(), step.SourceRange()))
	}
	return from
}

func (b *binder) index(from, index node, at hcl.Range) node {
	index = headerName(from, index)
	if f, ok := from.(*field); ok {
		b.checkSourceKey(f, index)
		if child, ok := f.child(index, at); ok {
			return child
		}
	}
	plain := hclsyntax.IndexExpr{Collection: from, Key: index, SrcRange: at, OpenRange: at, BracketRange: index.Range()}
	if b.isData(from) {
		return &lookup{plain}
	}
	guardNumerals(&plain)
	return &plain
}

func (b *binder) checkSourceKey(from *field, index node) {
	if name, ok := constantText(index); ok && from.root == Source && len(from.path) == 0 && !slices.Contains(sourceFields, name) {
		b.errorf(index.Range(), "Unknown part of source", "source has no %q. It has %s.", name, strings.Join(sourceFields, ", "))
	}
}

// headerName returns index, in lower case if it is looked up among the headers.
func headerName(from, index node) node {
	if f, ok := from.(*field); !ok || f.root != Source || len(f.path) != 1 || f.path[0].name != "headers" {
		return index
	}
	at := index.Range()
	if name, ok := constantText(index); ok {
		return literal(cty.StringVal(strings.ToLower(name)), at)
	}
	call := func(name string, args ...node) node {
		return &hclsyntax.FunctionCallExpr{Name: name, Args: args, NameRange: at, OpenParenRange: at, CloseParenRange: at}
	}
	return call("try", call("lower", index), index) // a null has no case
}

// isData reports whether the shape of a bound node's value is up to the row.
func (b *binder) isData(n node) bool {
	switch n := n.(type) {
	case *field, *lookup, *hclsyntax.AnonSymbolExpr:
		return true
	case *hclsyntax.ScopeTraversalExpr:
		return slices.Contains(b.loopVars, n.Traversal.RootName())
	case *hclsyntax.SplatExpr:
		return b.isData(n.Source)
	case *hclsyntax.FunctionCallExpr:
		return n.Name == "jsondecode"
	}
	return false
}
