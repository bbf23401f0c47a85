package schema

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const maxLoopSteps = 1_000_000

// loopMeter counts the steps of all for expressions in one Load. A few nested
// ones could otherwise run for hours, and stall the reload that waits on them.
type loopMeter struct {
	steps   int
	tripped hcl.Range
}

// attach makes the for expressions under node, parsed from text, count their steps.
func (m *loopMeter) attach(node hclsyntax.Node, text []byte) {
	if !bytes.Contains(text, []byte("for")) {
		return
	}
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		if loop, ok := node.(*hclsyntax.ForExpr); ok {
			loop.CollExpr = &metered{hclsyntax.ParenthesesExpr{Expression: loop.CollExpr, SrcRange: loop.CollExpr.Range()}, m}
		}
		return nil
	})
}

// metered is the collection of a for expression. To all but Value, it is that
// expression in parentheses.
type metered struct {
	hclsyntax.ParenthesesExpr
	meter *loopMeter
}

func (e *metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if e.meter.steps > maxLoopSteps {
		return cty.DynamicVal, nil
	}
	v, diags := e.Expression.Value(ctx)
	if plain, _ := v.Unmark(); plain.IsKnown() && !plain.IsNull() && plain.CanIterateElements() {
		if e.meter.steps += plain.LengthInt(); e.meter.steps > maxLoopSteps {
			e.meter.tripped = e.Range()
			return cty.DynamicVal, diags
		}
	}
	return v, diags
}

// check reports the loop that went past the limit. It is not an error of the
// evaluation, which try could swallow.
func (m *loopMeter) check(l *loader) {
	if m.steps > maxLoopSteps {
		l.errorf(m.tripped, "Too many steps", "The for expressions take more than %d steps in all. Nest fewer of them, or loop over less.", maxLoopSteps)
	}
}
