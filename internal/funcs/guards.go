package funcs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

const (
	maxProduct = 100_000
	maxWidth   = 9999
	maxDepth   = 100
)

var wideVerb = regexp.MustCompile(`%[-+# 0]*(\d*\.)?[1-9]\d{4}`)

// guarded refuses the small arguments for which f would need huge time or memory.
// The guard sees them without marks, and only if the first is known.
func guarded(f function.Function, guard func(args []cty.Value) error) function.Function {
	return function.New(&function.Spec{
		Params:   f.Params(),
		VarParam: f.VarParam(),
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if plain, _ := cty.TupleVal(args).UnmarkDeep(); len(args) > 0 && args[0].IsKnown() {
				if err := guard(plain.AsValueSlice()); err != nil {
					return cty.NilVal, err
				}
			}
			return f.Call(args)
		},
	})
}

func smallProduct(args []cty.Value) error {
	size := 1
	for _, set := range args {
		if set.IsKnown() && set.CanIterateElements() {
			if size *= set.LengthInt(); size > maxProduct {
				return fmt.Errorf("the product has more than %d elements", maxProduct)
			}
		}
	}
	return nil
}

func smallWidths(args []cty.Value) error {
	if wideVerb.MatchString(strings.ReplaceAll(args[0].AsString(), "%%", "")) {
		return fmt.Errorf("a width or precision is above %d", maxWidth)
	}
	return nil
}

func smallIndent(args []cty.Value) error {
	if n, _ := args[0].AsBigFloat().Int64(); n < 0 || n > maxWidth {
		return fmt.Errorf("the number of spaces must be from 0 to %d", maxWidth)
	}
	return nil
}

func shallowJSON(args []cty.Value) error {
	decoder := json.NewDecoder(strings.NewReader(args[0].AsString()))
	decoder.UseNumber()
	for depth := 0; depth <= maxDepth; {
		switch token, err := decoder.Token(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
	}
	return fmt.Errorf("it is nested more than %d deep", maxDepth)
}
