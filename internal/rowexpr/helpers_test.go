package rowexpr_test

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"kayak/internal/rowexpr"
)

var variables = map[string]cty.Value{"var": cty.ObjectVal(map[string]cty.Value{
	"env":    cty.StringVal("prod"),
	"levels": cty.ListVal([]cty.Value{cty.StringVal("warn"), cty.StringVal("error")}),
	"none":   cty.NullVal(cty.Map(cty.String)),
	"key":    cty.StringVal("hunter2").Mark("sensitive"),
})}

func bind(text string) (rowexpr.Expr, hcl.Diagnostics) {
	at := hcl.Range{Filename: "main.hcl", Start: hcl.Pos{Line: 7, Column: 1}, End: hcl.Pos{Byte: len(text)}}
	return rowexpr.Bind([]byte(text), at, variables)
}

func mustBind(t testing.TB, text string) rowexpr.Expr {
	t.Helper()
	e, diags := bind(text)
	if diags.HasErrors() {
		t.Fatalf("%s: %v", text, diags)
	}
	return e
}

// compile returns a function that gives e's value for a row.
func compile(e rowexpr.Expr) func(row string) (string, error) {
	r := new(rowexpr.Reader)
	f := r.Compile(e)
	r.SetSource([]byte(`{"path":"in.log","headers":{"user-agent":"curl"}}`))
	return func(row string) (string, error) {
		r.SetRow([]byte(row), nil)
		v, err := f()
		return string(v), err
	}
}
