package funcs

import (
	"errors"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"kayak/internal/funcs/when"
)

// parseTime takes an optional layout. It returns the time in UTC,
// in the RFC 3339 form that formatdate takes.
var parseTime = function.New(&function.Spec{
	Params:   []function.Parameter{text("time")},
	VarParam: new(text("layout")),
	Type: func(args []cty.Value) (cty.Type, error) {
		_, err := timeParser(args[1:])
		return cty.String, err
	},
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		parse, _ := timeParser(args[1:]) // Type has passed it
		t, err := parse(args[0].AsString())
		return cty.StringVal(t.Format(time.RFC3339Nano)), err
	},
})

func timeParser(layout []cty.Value) (when.Parser, error) {
	switch {
	case len(layout) > 1:
		return nil, errors.New("it takes a time and at most one layout")
	case len(layout) == 0 || !layout[0].IsKnown():
		return when.Parse, nil
	}
	return when.WithLayout(layout[0].AsString())
}
