package rowexpr

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// samples stand in for arguments that depend on the row, where a function would
// otherwise not look at its pattern.
var samples = map[string][]cty.Value{
	"formatdate": {cty.DynamicVal, cty.StringVal("2026-12-01T00:00:00Z")},
	"replace":    {cty.StringVal(""), cty.DynamicVal, cty.StringVal("")},
}

// check reports what would fail for every row. It evaluates each node by
// itself, since HCL says nothing of a branch or loop that it may not reach.
// Where a failure may be meant, strict is false, and only calls are checked.
func (b *binder) check(n node, strict bool) {
	before := len(b.diags)
	for i, child := range children(n) {
		b.check(*child, strict && !mayFail(n, i))
	}
	if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && len(b.diags) == before && !call.ExpandFinal && !catches(call) {
		b.report(withoutRow(call))
	}
	if strict && len(b.diags) == before {
		b.report(n)
	}
}

func (b *binder) report(n node) {
	if _, diags := b.forAnyRow(n); diags.HasErrors() {
		b.diags = append(b.diags, diags[0])
	}
}

func catches(call *hclsyntax.FunctionCallExpr) bool { return call.Name == "try" || call.Name == "can" }

// mayFail reports whether n can have a value although its i-th child never has.
func mayFail(n node, i int) bool {
	switch n := n.(type) {
	case *hclsyntax.FunctionCallExpr:
		return catches(n)
	case *hclsyntax.ConditionalExpr:
		_, decided := constant(n.Condition)
		return decided
	case *hclsyntax.BinaryOpExpr:
		_, decided := constant(n.LHS)
		return decided && n.Op.ShortCircuit != nil
	case *hclsyntax.ForExpr:
		_, decided := constant(unguarded(n.CollExpr))
		return decided && i > 0
	}
	return false
}

// withoutRow returns a call with only those of its arguments that are constant.
func withoutRow(call *hclsyntax.FunctionCallExpr) node {
	bare := *call
	bare.Args = slices.Clone(call.Args)
	for i, arg := range bare.Args {
		if v, ok := constant(arg); ok && !v.IsNull() {
			continue
		}
		v := cty.DynamicVal
		if i < len(samples[call.Name]) {
			v = samples[call.Name][i]
		}
		bare.Args[i] = literal(v, arg.Range())
	}
	return &bare
}

// forAnyRow evaluates n with every field and loop variable unknown.
func (b *binder) forAnyRow(n node) (cty.Value, hcl.Diagnostics) {
	ctx := b.ctx.NewChild()
	ctx.Variables = map[string]cty.Value{}
	for n := range descendants(n) {
		switch n := n.(type) {
		case *field:
			ctx.Variables[n.name()] = cty.DynamicVal
		case *hclsyntax.ScopeTraversalExpr:
			if len(n.Traversal) == 1 {
				ctx.Variables[n.Traversal.RootName()] = cty.DynamicVal
			}
		}
	}
	return n.Value(ctx)
}
