package funcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func listOf(element cty.Type) function.Parameter {
	return function.Parameter{Name: "list", Type: cty.List(element)}
}

// length counts characters and an object's attributes too, which cty's does not.
var length = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "value", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}},
	Type:   function.StaticReturnType(cty.Number),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		switch v := args[0]; {
		case !v.IsKnown():
			return cty.UnknownVal(cty.Number).WithSameMarks(v), nil
		case v.Type() == cty.String:
			return stdlib.Strlen(v)
		case v.Type().IsObjectType():
			return v.Length(), nil
		default:
			return stdlib.Length(v)
		}
	},
})

// coalesce skips empty strings too, which cty's does not.
var coalesce = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "vals", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true, AllowNull: true},
	Type:     stdlib.CoalesceFunc.ReturnTypeForValues,
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		args = slices.Clone(args)
		for i, arg := range args {
			if arg.RawEquals(cty.StringVal("")) {
				args[i] = cty.NullVal(cty.String)
			}
		}
		return stdlib.Coalesce(args...)
	},
})

// contains has an answer for a plain null, where cty's gives an unknown value.
var contains = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "list", Type: cty.DynamicPseudoType},
		{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
	},
	Type: function.StaticReturnType(cty.Bool),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if args[1].IsNull() {
			return stdlib.Contains(args[0], cty.NullVal(cty.String)) // all nulls are equal
		}
		return stdlib.Contains(args[0], args[1])
	},
})

// lookup takes a null default or none, which cty's does not. A secret under one
// key does not make the values under the others secret.
var lookup = function.New(&function.Spec{
	Params:   []function.Parameter{{Name: "map", Type: cty.DynamicPseudoType, AllowMarked: true}, text("key")},
	VarParam: &function.Parameter{Name: "default", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true, AllowNull: true, AllowMarked: true},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		m, marks := args[0].Unmark()
		key := args[1].AsString()
		switch t := m.Type(); {
		case len(args) > 3:
			return cty.NilVal, errors.New("it takes a map, a key and at most one default")
		case !t.IsMapType() && !t.IsObjectType():
			return cty.NilVal, function.NewArgErrorf(0, "a map is required")
		case t.IsObjectType() && t.HasAttribute(key):
			return m.GetAttr(key).WithMarks(marks), nil
		case t.IsMapType() && m.HasIndex(args[1]).True():
			return m.Index(args[1]).WithMarks(marks), nil
		case len(args) == 3:
			return args[2].WithMarks(marks), nil
		}
		return cty.NilVal, fmt.Errorf("the map has no key %q, and there is no default", key)
	},
})

// toCollection converts to a list or a set. A tuple of like elements is made a
// list first, as cty would compare the type of each with that of each other.
func toCollection(to cty.Type) function.Function {
	convert := stdlib.MakeToFunc(to)
	return function.New(&function.Spec{
		Params: convert.Params(),
		Type:   function.StaticReturnType(to),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			v, marks := args[0].Unmark()
			if v.IsKnown() && !v.IsNull() && v.Type().IsTupleType() && v.LengthInt() > 0 {
				types := v.Type().TupleElementTypes()
				if !slices.ContainsFunc(types, func(t cty.Type) bool { return !t.Equals(types[0]) }) {
					v = cty.ListVal(v.AsValueSlice())
				}
			}
			return convert.Call([]cty.Value{v.WithMarks(marks)})
		},
	})
}

func elements(v cty.Value) ([]cty.Value, error) {
	if t := v.Type(); !t.IsListType() && !t.IsTupleType() && !t.IsSetType() {
		return nil, function.NewArgErrorf(0, "a list is required")
	}
	return v.AsValueSlice(), nil
}

var index = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	list, err := elements(args[0])
	i := slices.IndexFunc(list, func(v cty.Value) bool { return v.Equals(args[1]).True() })
	if err == nil && i < 0 {
		err = errors.New("the list does not hold the value")
	}
	return cty.NumberIntVal(int64(i)), err
}, function.Parameter{Name: "list", Type: cty.DynamicPseudoType}, function.Parameter{Name: "value", Type: cty.DynamicPseudoType})

var one = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	switch list, err := elements(args[0]); len(list) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType), err
	case 1:
		return list[0], nil
	}
	return cty.NilVal, errors.New("the list has more than one element")
}, function.Parameter{Name: "list", Type: cty.DynamicPseudoType})

var sum = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	total := cty.Zero
	for _, n := range args[0].Elements() {
		if n.IsNull() {
			return cty.NilVal, errors.New("the list holds a null")
		}
		total = total.Add(n)
	}
	return total, nil
}, listOf(cty.Number))

// quantifier returns anytrue if one true decides, and alltrue if one false does.
func quantifier(decisive bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		found := slices.ContainsFunc(args[0].AsValueSlice(), func(v cty.Value) bool { return v.RawEquals(cty.True) == decisive })
		return cty.BoolVal(found == decisive), nil
	}, listOf(cty.Bool))
}
