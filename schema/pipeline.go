package schema

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// instance is what each stands for in one pipeline of a for_each.
type instance struct {
	key, value cty.Value
	collection hclsyntax.Expression
}

// loadPipelines returns the labels of the pipelines whose instances are unknown.
func (l *loader) loadPipelines(blocks []*hclsyntax.Block) (unexpanded []string) {
	for _, block := range blocks {
		label := block.Labels[0]
		parts, meant := l.pipelineParts(block)
		forEach, repeated := block.Body.Attributes["for_each"]
		if !repeated && !slices.Contains(meant, "for_each") {
			l.addPipeline(l.pipeline(block, label, parts, nil))
			continue
		}
		var instances []instance
		known := false
		if repeated {
			instances, known = l.expand(forEach.Expr)
		}
		if !known {
			unexpanded = append(unexpanded, label)
		}
		if len(instances) == 0 {
			// What does not depend on each is still checked.
			l.pipeline(block, label, parts, &instance{key: cty.UnknownVal(cty.String), value: cty.DynamicVal})
		}
		for _, each := range instances {
			if !l.addPipeline(l.pipeline(block, instanceName(label, each.key.AsString()), parts, &each)) {
				break
			}
		}
	}
	return unexpanded
}

func instanceName(label, key string) string { return label + "[" + quote(key) + "]" }

func (l *loader) addPipeline(p *Pipeline) bool {
	if len(l.Pipelines) < maxPipelines {
		l.Pipelines = append(l.Pipelines, p)
		return true
	}
	if !l.broken {
		l.errorf(p.Range, "Too many pipelines", "The limit is %d. Divide them among several directories, each with a kayak of its own.", maxPipelines)
	}
	l.broken = true
	return false
}

// pipelineParts returns a pipeline's well-formed blocks, and what
// checkNames returns.
func (l *loader) pipelineParts(block *hclsyntax.Block) (parts []*hclsyntax.Block, meant []string) {
	types := []string{"input", "filter", "map", "output"}
	meant = l.checkNames(block.Body, []string{"for_each"}, types)
	seen := map[string]hcl.Range{}
	for _, part := range block.Body.Blocks {
		meant = append(meant, part.Type)
		if slices.Contains(types, part.Type) && l.checkLabels(part) && l.declare(seen, part) {
			parts = append(parts, part)
		}
	}
	for _, needed := range []string{"input", "output"} {
		if !slices.Contains(meant, needed) {
			l.errorf(block.DefRange(), "Pipeline without an "+needed, `Add at least one block such as %s "file" "NAME" { ... }.`, needed)
		}
	}
	return parts, meant
}

func (l *loader) pipeline(block *hclsyntax.Block, name string, parts []*hclsyntax.Block, each *instance) *Pipeline {
	p := &Pipeline{Type: "pipeline", Name: name, Range: block.DefRange()}
	for _, part := range parts {
		name := strconv.Itoa(len(p.Steps) + 1)
		if len(part.Labels) > 0 {
			name = part.Labels[1]
		}
		switch decoded := l.decode(part, name, each).(type) {
		case Step:
			p.Steps = append(p.Steps, decoded)
		case Input:
			p.Inputs = append(p.Inputs, decoded)
		case Output:
			p.Outputs = append(p.Outputs, decoded)
		}
	}
	l.checkInputsEnd(p)
	l.checkKafka(p)
	return p
}

// expand evaluates a for_each. Its values may be unknown or sensitive, but not its keys.
func (l *loader) expand(expr hclsyntax.Expression) (instances []instance, known bool) {
	refuse := func(detail string, args ...any) (known bool) {
		l.errorf(expr.Range(), "Invalid for_each", detail, args...)
		return false
	}
	v := l.eval(expr, nil, false)
	switch {
	case v.IsMarked():
		l.refuseSensitive(expr.Range(), "a for_each key")
		return nil, false
	case !v.IsKnown():
		return nil, false
	case v.IsNull() || !v.Type().IsSetType() && !isMapping(v):
		return nil, refuse("for_each takes a map, or a set of strings. Turn a list into a set with toset(...).")
	case v.LengthInt() > maxPipelines:
		return nil, refuse("It has %d elements, and the limit is %d pipelines.", v.LengthInt(), maxPipelines)
	}
	for key, value := range v.Elements() {
		if !key.IsKnown() {
			return nil, false
		}
		if key.IsNull() || key.Type() != cty.String {
			return nil, refuse("A set for for_each holds only strings. Convert its elements with tostring(...).")
		}
		if k := key.AsString(); len(k) > maxNameBytes || strings.ContainsFunc(k, unicode.IsControl) {
			return nil, refuse("A key becomes part of a pipeline's name, so it has at most %d bytes and no control character.", maxNameBytes)
		}
		instances = append(instances, instance{key, value, expr})
	}
	return instances, true
}
