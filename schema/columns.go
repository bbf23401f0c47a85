package schema

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"kayak/internal/column"
)

var (
	columnsType     = reflect.TypeFor[[]column.Column]()
	errColumnsShape = errors.New(`write columns as { id = "int64", name = "string" }, with at least one, or leave it out`)
	errColumnsOrder = errors.New("a computed object has no order of keys. Write the object out, here or in a local, " +
		`or give a list with one column in each element: [for name in names : { (name) = "string" }]`)
)

func (d *decoder) setColumns(target reflect.Value, v cty.Value, expr hclsyntax.Expression) bool {
	names, types, err := d.orderedPairs(v, expr)
	if err == nil && len(names) > maxColumns {
		err = fmt.Errorf("there are %d columns, and the limit is %d. Gather some in a json column", len(names), maxColumns)
	}
	if err != nil {
		d.errorf(expr.Range(), "Invalid columns", "%s.", sentence(err))
		return false
	}
	columns := make([]column.Column, len(names))
	seen := make(map[string]bool, len(names))
	var faults []string
	for i, name := range names {
		columns[i].Name = name
		if columns[i].Type, err = parseColumnType(types[name]); err != nil {
			faults = append(faults, fmt.Sprintf("Column %q: %s", name, endSentence(err.Error())))
		} else if name == "" || seen[name] {
			faults = append(faults, fmt.Sprintf("Column %q: each needs a name of its own.", name))
		}
		seen[name] = true
	}
	if faults != nil {
		d.errorf(expr.Range(), "Invalid columns", "%s", strings.Join(faults[:min(len(faults), maxChoices)], "\n"))
		return false
	}
	target.Set(reflect.ValueOf(columns))
	return true
}

func parseColumnType(v cty.Value) (column.Type, error) {
	if v.IsNull() || v.Type() != cty.String {
		return column.Type{}, errors.New(`the type must be a string, such as "int64"`)
	}
	t, err := column.ParseType(v.AsString())
	if err != nil {
		if meant := closest(v.AsString(), column.PlainTypes); meant != "" {
			err = fmt.Errorf("%w. Did you mean %q?", err, meant)
		}
	}
	return t, err
}

// orderedPairs returns the keys of an object in the order written, repeats
// included, or those of a list of objects that have one key each.
func (d *decoder) orderedPairs(v cty.Value, expr hclsyntax.Expression) ([]string, map[string]cty.Value, error) {
	if !v.CanIterateElements() || v.LengthInt() == 0 || v.Type().IsSetType() {
		return nil, nil, errColumnsShape
	}
	if isMapping(v) {
		pairs := v.AsValueMap()
		keys := d.writtenKeys(expr, nil)
		if slices.Equal(slices.Compact(slices.Sorted(slices.Values(keys))), sortedKeys(pairs)) {
			return keys, pairs, nil
		}
		if len(pairs) > 1 {
			return nil, nil, errColumnsOrder
		}
		return sortedKeys(pairs), pairs, nil
	}
	var keys []string
	pairs := map[string]cty.Value{}
	for _, element := range v.AsValueSlice() {
		if !isMapping(element) || element.LengthInt() != 1 {
			return nil, nil, errors.New(`each element of a list holds one column, as in [{ id = "int64" }, { name = "string" }]`)
		}
		for key, value := range element.AsValueMap() {
			keys, pairs[key] = append(keys, key), value
		}
	}
	return keys, pairs, nil
}

func isMapping(v cty.Value) bool {
	return !v.IsNull() && (v.Type().IsObjectType() || v.Type().IsMapType())
}

// writtenKeys finds the literal behind the object at path within expr, whose
// value has lost the order of its keys. It returns nil if there is none.
func (d *decoder) writtenKeys(expr hclsyntax.Expression, path []string) (keys []string) {
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return d.writtenKeys(e.Expression, path)
	case *hclsyntax.ConditionalExpr:
		if d.text(e.Condition) == "true" {
			return d.writtenKeys(e.TrueResult, path)
		}
		return d.writtenKeys(e.FalseResult, path)
	case *hclsyntax.IndexExpr:
		return d.writtenKeys(e.Collection, slices.Insert(path, 0, d.text(e.Key)))
	case *hclsyntax.RelativeTraversalExpr:
		return d.writtenKeys(e.Source, append(stepNames(e.Traversal), path...))
	case *hclsyntax.ScopeTraversalExpr:
		return d.referredKeys(append(stepNames(e.Traversal), path...))
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if key := d.text(item.KeyExpr); len(path) == 0 {
				keys = append(keys, key)
			} else if key == path[0] {
				keys = d.writtenKeys(item.ValueExpr, path[1:])
			}
		}
	case *hclsyntax.FunctionCallExpr:
		if e.Name == "merge" && len(path) == 0 {
			return d.mergedKeys(e.Args)
		}
	}
	return keys
}

func (d *decoder) referredKeys(path []string) []string {
	if len(path) < 2 {
		return nil
	}
	switch root, name, rest := path[0], path[1], path[2:]; {
	case root == "local":
		return d.writtenKeys(d.locals[name].attr.Expr, rest)
	case root == "var":
		return d.writtenKeys(d.variables[name].expr, rest)
	case root == "each" && name == "value":
		return d.writtenKeys(d.each.collection, slices.Insert(rest, 0, d.each.key.AsString()))
	}
	return nil
}

// mergedKeys keeps each key where it first stands.
func (d *decoder) mergedKeys(args []hclsyntax.Expression) (keys []string) {
	seen := map[string]bool{}
	for _, arg := range args {
		for _, key := range d.writtenKeys(arg, nil) {
			if !seen[key] {
				seen[key], keys = true, append(keys, key)
			}
		}
	}
	return keys
}

// text evaluates again part of an expression that has a value.
func (d *decoder) text(expr hclsyntax.Expression) string {
	v, _ := d.eval(expr, d.each, false).Unmark()
	return keyText(v)
}

// keyText returns v as the key of an object, or "" if it cannot be one.
func keyText(v cty.Value) string {
	v, err := convert.Convert(v, cty.String)
	if err != nil || !v.IsKnown() || v.IsNull() {
		return ""
	}
	return v.AsString()
}

// stepNames returns the names and keys that a traversal goes through.
func stepNames(t hcl.Traversal) []string {
	names := make([]string, len(t))
	for i, step := range t {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names[i] = step.Name
		case hcl.TraverseAttr:
			names[i] = step.Name
		case hcl.TraverseIndex:
			names[i] = keyText(step.Key)
		}
	}
	return names
}
