package schema

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

const varEnvPrefix = "KAYAK_VAR_"

type variable struct {
	name      string
	block     *hclsyntax.Block
	of        cty.Type
	defaults  *typeexpr.Defaults // of optional attributes
	sensitive bool

	set   bool
	value cty.Value
	expr  hclsyntax.Expression // that gave the value, if any
}

// loadVariables gives each variable the value that wins, and validates it.
func (l *loader) loadVariables(blocks []*hclsyntax.Block) {
	for _, block := range blocks {
		l.variables[block.Labels[0]] = l.declareVariable(block)
	}
	for _, name := range sortedKeys(l.variables) {
		if v := l.variables[name]; !v.sensitive || !l.opts.NoSecrets {
			if text, ok := l.opts.Env(varEnvPrefix + name); ok {
				l.assignText(v, text, varEnvPrefix+name)
			}
		}
	}
	for _, path := range l.opts.VarFiles {
		l.readVarFile(path)
	}
	for _, arg := range l.opts.Vars {
		l.readVarFlag(arg)
	}
	for _, block := range blocks {
		l.settle(l.variables[block.Labels[0]])
	}
	for _, block := range blocks {
		for _, validation := range block.Body.Blocks {
			if validation.Type == "validation" {
				l.validate(l.variables[block.Labels[0]], validation)
			}
		}
	}
}

func (l *loader) declareVariable(block *hclsyntax.Block) *variable {
	v := &variable{name: block.Labels[0], block: block, of: cty.DynamicPseudoType, value: cty.DynamicVal}
	meant := l.checkNames(block.Body, []string{"type", "default", "description", "sensitive"}, []string{"validation"})
	v.set = slices.Contains(meant, "default")
	attrs := block.Body.Attributes
	if attr, ok := attrs["type"]; ok {
		of, defaults, diags := typeexpr.TypeConstraintWithDefaults(attr.Expr)
		if !diags.HasErrors() {
			v.of, v.defaults = of, defaults
		} else if keyword := hcl.ExprAsKeyword(attr.Expr); keyword != "" {
			diags[0].Detail += " " + suggest(keyword, []string{"string", "number", "bool", "any", "list(string)", "map(string)"})
		}
		for _, d := range diags {
			l.report(d)
		}
	}
	if attr, ok := attrs["description"]; ok {
		l.typed(attr, l.constant(attr.Expr), cty.String)
	}
	if attr, ok := attrs["sensitive"]; ok {
		v.sensitive = l.typed(attr, l.constant(attr.Expr), cty.Bool).RawEquals(cty.True)
	}
	if attr, ok := attrs["default"]; ok {
		l.assign(v, l.constant(attr.Expr), attr.Expr, "its default")
	}
	return v
}

// constant evaluates an expression that may refer to nothing.
func (l *loader) constant(expr hclsyntax.Expression) cty.Value {
	v, diags := expr.Value(nil)
	if diags.HasErrors() {
		l.errorf(expr.Range(), "Not a constant", "Write a plain value here, with text in quotes. References and functions belong in locals.")
		return cty.DynamicVal
	}
	return v
}

// typed converts the value of attr to a primitive type, without marks.
func (l *loader) typed(attr *hclsyntax.Attribute, v cty.Value, of cty.Type) cty.Value {
	v, _ = v.UnmarkDeep()
	v, err := convert.Convert(v, of)
	if err != nil || v.IsNull() {
		l.errorf(attr.Expr.Range(), "Invalid "+attr.Name, "%s must be a %s.", attr.Name, of.FriendlyName())
		return cty.UnknownVal(of)
	}
	return v
}

// settle fixes a variable's value once all that can set it has been read.
func (l *loader) settle(v *variable) {
	switch {
	case v.sensitive && l.opts.NoSecrets:
		v.value = cty.DynamicVal.Mark(sensitive)
	case !v.set && !l.opts.UnsetVars && !l.broken && !l.refused[v.name]:
		l.errorf(v.block.DefRange(), "Variable not set", "Set it with --var %s=VALUE, --var-file or %s, or give it a default.", v.name, varEnvPrefix+v.name)
	case v.sensitive:
		v.value = v.value.Mark(sensitive)
	}
}

func (l *loader) validate(v *variable, block *hclsyntax.Block) {
	l.checkLabels(block)
	attrs, ok := l.requireAll(block, "condition", "error_message")
	if !ok {
		return
	}
	holds := l.typed(attrs[0], l.eval(attrs[0].Expr, nil, false), cty.Bool)
	marked := l.eval(attrs[1].Expr, nil, false)
	message := keyText(l.typed(attrs[1], marked, cty.String))
	if marked.ContainsMarked() {
		message = "The error message is not shown, as it holds a secret."
	}
	if holds.RawEquals(cty.False) {
		l.errorf(attrs[0].Expr.Range(), "Invalid value for var."+v.name, "%s", message)
		v.value = cty.DynamicVal
	}
}

// requireAll returns the attributes of a block that has just those.
func (l *loader) requireAll(block *hclsyntax.Block, names ...string) (attrs []*hclsyntax.Attribute, ok bool) {
	meant := l.checkNames(block.Body, names, nil)
	for _, name := range names {
		if attr, ok := block.Body.Attributes[name]; ok {
			attrs = append(attrs, attr)
		} else if !slices.Contains(meant, name) {
			l.errorf(block.DefRange(), "Missing setting "+name, "A %s block needs %s.", block.Type, strings.Join(names, " and "))
		}
	}
	return attrs, len(attrs) == len(names)
}
