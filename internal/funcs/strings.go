package funcs

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// define returns a function whose arguments are all known and not null.
func define(result cty.Type, impl func(args []cty.Value) (cty.Value, error), params ...function.Parameter) function.Function {
	return function.New(&function.Spec{
		Params: params,
		Type:   function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if !cty.TupleVal(args).IsWhollyKnown() {
				return cty.UnknownVal(result), nil
			}
			return impl(args)
		},
	})
}

func text(name string) function.Parameter { return function.Parameter{Name: name, Type: cty.String} }

func mapping(f func(string) string) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(f(args[0].AsString())), nil
	}, text("str"))
}

func predicate(f func(s, part string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(f(args[0].AsString(), args[1].AsString())), nil
	}, text("str"), text("substr"))
}

func digest(newHash func() hash.Hash) function.Function {
	return mapping(func(s string) string {
		h := newHash()
		h.Write([]byte(s))
		return hex.EncodeToString(h.Sum(nil))
	})
}

func base64Encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

var base64Decode = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	data, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the result is not UTF-8 text")
	}
	return cty.StringVal(string(data)), err
}, text("str"))

// replace takes a pattern between slashes as a regular expression.
var replace = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	if s := args[1].AsString(); len(s) > 1 && strings.HasPrefix(s, "/") && strings.HasSuffix(s, "/") {
		return stdlib.RegexReplace(args[0], cty.StringVal(s[1:len(s)-1]), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, text("str"), text("substr"), text("replace"))
