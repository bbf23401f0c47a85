package schema

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

type local struct {
	attr          *hclsyntax.Attribute
	value         cty.Value
	started, done bool
}

func (l *loader) declareLocals(blocks []*hclsyntax.Block) {
	for _, block := range blocks {
		for _, nested := range block.Body.Blocks {
			l.refused[nested.Type] = true
			l.errorf(nested.TypeRange, "Block in locals", "Write a local with an equals sign: %s = { ... }.", nested.Type)
		}
		for name, attr := range block.Body.Attributes {
			if l.declareAt(l.declared, "local", "local."+name, attr.NameRange) {
				l.locals[name] = &local{attr: attr}
			}
		}
	}
}

// evaluateLocals checks them all, used or not.
func (l *loader) evaluateLocals() {
	for _, name := range sortedKeys(l.locals) {
		l.localValue(name, l.locals[name].attr.NameRange)
	}
}

// localValue evaluates a local when the reference at from is the first to need it.
func (l *loader) localValue(name string, from hcl.Range) cty.Value {
	loc := l.locals[name]
	switch {
	case loc.done:
		return loc.value
	case loc.started:
		cycle := l.evaluating[slices.Index(l.evaluating, name):]
		l.errorf(from, "Cycle in locals", "local.%s -> local.%s. Remove one of these references.", strings.Join(cycle, " -> local."), name)
		return cty.DynamicVal
	}
	loc.started, l.evaluating = true, append(l.evaluating, name)
	loc.value = l.eval(loc.attr.Expr, nil, false)
	loc.done, l.evaluating = true, l.evaluating[:len(l.evaluating)-1]

	if spend(maxValueSize, loc.value, 0) < 0 {
		l.errorf(loc.attr.NameRange, "Value too large", "A local holds at most %d MiB, nested %d deep. Make it smaller.", maxValueSize>>20, maxNesting)
		loc.value = cty.DynamicVal
	}
	return loc.value
}
