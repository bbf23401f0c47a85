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

// Pattern returns the regular expression that replace finds between slashes.
func Pattern(s string) (pattern string, ok bool) {
	pattern, opens := strings.CutPrefix(s, "/")
	pattern, closes := strings.CutSuffix(pattern, "/")
	return pattern, opens && closes
}

var replace = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	if pattern, ok := Pattern(args[1].AsString()); ok {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, text("str"), text("substr"), text("replace"))
