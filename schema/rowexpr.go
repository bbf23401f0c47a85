package schema

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kayak/internal/rowexpr"
)

var (
	rowExprType = reflect.TypeFor[rowexpr.Expr]()
	// rowRoots are the names that only a row expression has.
	rowRoots = []string{rowexpr.Row, rowexpr.Source}
)

// rowAttribute sets target to a row expression, bound to all else that it names.
func (d *decoder) rowAttribute(attr *hclsyntax.Attribute, f *field, target reflect.Value) {
	expr, ok := d.bind(attr.Expr, f.name)
	if ok && !expr.IsSet() {
		return
	}
	if ok = ok && expr.Known(); ok {
		target.Set(reflect.ValueOf(expr))
	}
	d.block.written = append(d.block.written, written{name: f.path, at: attr.SrcRange, unknown: !ok})
}

func (d *decoder) bind(expr hclsyntax.Expression, setting string) (rowexpr.Expr, bool) {
	s, ok := d.scopeOf(expr, d.each, rowRoots...)
	refs := expr.Variables()
	if i := slices.IndexFunc(refs, func(ref hcl.Traversal) bool { return ref.RootName() == "connection" }); i >= 0 {
		d.errorf(refs[i].SourceRange(), "Invalid "+setting, "A connection is no value that a row can hold. Put what you need of it in a local.")
		ok = false
	}
	if s.makesSecret || slices.ContainsFunc(refs, func(ref hcl.Traversal) bool { return isEnvName(ref.RootName()) }) {
		d.refuseSensitive(expr.Range(), setting)
		ok = false
	}
	if !ok {
		return rowexpr.Expr{}, false
	}
	bound, diags := rowexpr.Bind(d.files[expr.Range().Filename].text, expr.Range(), s.Variables)
	for _, diag := range diags {
		if diag.Summary == rowexpr.Sensitive {
			d.refuseSensitive(*diag.Subject, setting)
		} else {
			d.report(d.explain(diag, s, false))
		}
	}
	return bound, diags == nil
}
