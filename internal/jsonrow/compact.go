package jsonrow

import (
	"encoding/json/jsontext"
	"errors"
	"unicode/utf8"
)

// asWritten keeps all that a row may hold. UTF-8 is checked apart, since the
// library would refuse the escape of half a surrogate pair with it.
var asWritten = []jsontext.Options{jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// AppendCompact appends a JSON value, which may span lines, without the space
// between its tokens. It accepts what CheckLine would, and appends nothing else.
func AppendCompact(dst, value []byte) ([]byte, error) {
	out, err := jsontext.AppendFormat(dst, value, asWritten...)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return dst, &SyntaxError{Offset: int(syntax.ByteOffset), Reason: syntax.Err.Error()}
	}
	if row := out[len(dst):]; err == nil && (len(row) > 2*MaxDepth || !utf8.Valid(row)) {
		_, err = CheckLine(append(row, '\n'))
	}
	if err != nil {
		return dst, err
	}
	return out, nil
}
