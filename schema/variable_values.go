package schema

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

func (l *loader) readVarFile(path string) {
	f, _ := l.readFile(path)
	if f == nil {
		return
	}
	for _, block := range f.body.Blocks {
		l.refused[block.Type] = true
		l.errorf(block.TypeRange, "Block in a variable file", "A variable file holds only lines of the form NAME = VALUE.")
	}
	for name, attr := range f.body.Attributes {
		if v, ok := l.variables[name]; ok {
			l.assign(v, l.constant(attr.Expr), attr.Expr, path)
		} else if l.opts.FS == nil {
			l.undeclared(attr.NameRange, "variable", name, sortedKeys(l.variables))
			l.refused[closest(name, sortedKeys(l.variables))] = true
		}
	}
}

func (l *loader) readVarFlag(arg string) {
	name, text, ok := strings.Cut(arg, "=")
	switch v := l.variables[name]; {
	case !ok || !isName(name) || v == nil && strings.Trim(text, "=") == "":
		// It may be a bare credential, even one that ends in base64's padding.
		l.fail("Invalid --var", "Write it as --var NAME=VALUE, with the name of a declared variable.")
	case v != nil:
		l.assignText(v, text, "--var")
	case l.opts.FS == nil && !l.broken && !l.refused[name]:
		l.fail("Unknown variable", "--var sets %q, which no variable block declares. %s", name, suggest(name, sortedKeys(l.variables)))
		l.refused[closest(name, sortedKeys(l.variables))] = true
	}
}

// assignText takes text as it is for a variable of a primitive type or of
// none, and as HCL for any other.
func (l *loader) assignText(v *variable, text, origin string) {
	if _, typed := v.block.Body.Attributes["type"]; !typed || v.of.IsPrimitiveType() {
		l.assign(v, cty.StringVal(text), nil, origin)
		return
	}
	if checkSyntaxLimits([]byte(text), "", hcl.InitialPos) == nil {
		expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		if !diags.HasErrors() {
			l.loops.attach(expr, []byte(text))
			if value, diags := expr.Value(nil); !diags.HasErrors() {
				l.assign(v, value, expr, origin)
				return
			}
		}
	}
	v.set, v.value = true, cty.DynamicVal
	l.errorf(v.block.DefRange(), "Invalid value for var."+v.name,
		`The value from %s is not a constant in HCL. Write it as in ["a", "b"] or { a = "b" }, quoted for the shell.`, origin)
}

// assign gives v a value, which expr spells if it is not nil.
func (l *loader) assign(v *variable, value cty.Value, expr hclsyntax.Expression, origin string) {
	if v.sensitive {
		l.markSecret(value)
	}
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, v.of)
	if err != nil {
		at, reason := v.block.DefRange(), ""
		if expr != nil && expr.Range().Filename != "" {
			at = expr.Range()
		}
		if !v.sensitive {
			reason = fmt.Sprintf(": %s", err)
		}
		l.errorf(at, "Invalid value for var."+v.name, "The value from %s does not fit the type %s%s.", origin, typeexpr.TypeString(v.of), reason)
		converted = cty.DynamicVal
	}
	v.set, v.value, v.expr = true, converted, expr
}
