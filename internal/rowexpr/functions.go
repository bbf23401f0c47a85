package rowexpr

import (
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"kayak/internal/funcs"
)

// functions are those of declarations, but for jsondecode.
var functions = sync.OnceValue(func() map[string]function.Function {
	all := funcs.All()
	all["jsondecode"] = jsonDecode
	return all
})

// jsonDecode reads text as a row is read, within the same limits.
var jsonDecode = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "str", Type: cty.String}},
	Type:   function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		data, err := compact(nil, []byte(args[0].AsString()))
		if err != nil {
			return cty.NilVal, err
		}
		return decode(data)
	},
})
