package parquet

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strconv"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/jsonrow"
)

// renderer appends a value, given as its PLAIN bytes, as JSON. An error rejects
// the row, and what was appended then shows the value as it is.
type renderer func(dst, value []byte) ([]byte, error)

// rendererOf returns nil if e's type cannot bear its annotation.
func rendererOf(e *format.SchemaElement, width int) renderer {
	isInt := e.Type.V == format.Int32 || e.Type.V == format.Int64
	isBytes := e.Type.V == format.ByteArray || e.Type.V == format.FixedLenByteArray
	only := func(fits bool, r renderer) renderer {
		if !fits {
			return nil
		}
		return r
	}
	switch t := logicalType(e).(type) {
	case *format.StringType, *format.EnumType:
		return only(isBytes, renderString)
	case *format.JsonType:
		return only(isBytes, renderJSON)
	case *format.UUIDType:
		return only(width == 16, renderUUID)
	case *format.Float16Type:
		return only(width == 2, renderFloat16)
	case *format.DecimalType:
		return only((isInt || isBytes) && t.Scale >= 0 && t.Scale <= maxScale, decimalRenderer(int(t.Scale), isInt))
	case *format.DateType:
		return only(isInt, renderDate)
	case *format.TimeType:
		return only(isInt, timeRenderer(t.Unit))
	case *format.TimestampType:
		return only(isInt, timestampRenderer(t.Unit))
	case *format.IntType:
		if !t.IsSigned {
			return only(isInt, renderUnsigned)
		}
	}
	switch {
	case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
		return only(width == 12, renderInterval)
	case isInt:
		return renderSigned
	case isBytes:
		return renderBinary
	case e.Type.V == format.Boolean:
		return renderBoolean
	case e.Type.V == format.Int96:
		return renderInt96
	}
	return renderFloat
}

func renderBoolean(dst, value []byte) ([]byte, error) {
	return strconv.AppendBool(dst, value[0] != 0), nil
}

var errNotUTF8 = errors.New("the text is not UTF-8")

func renderString(dst, value []byte) ([]byte, error) {
	if dst = jsonrow.AppendString(dst, value); !utf8.Valid(value) {
		return dst, errNotUTF8
	}
	return dst, nil
}

// renderJSON embeds the value, with spaces for its line breaks.
func renderJSON(dst, value []byte) ([]byte, error) {
	line := append(append(dst, value...), '\n')
	text := line[len(dst) : len(line)-1]
	// Like a newline, and unlike a space, a carriage return is wrong inside a string.
	replace(text, '\n', '\r')
	if _, err := jsonrow.CheckLine(line[len(dst):]); err != nil {
		return jsonrow.AppendString(dst, value), err
	}
	replace(text, '\r', ' ')
	return line[:len(line)-1], nil
}

func replace(text []byte, old, with byte) {
	for i := bytes.IndexByte(text, old); i >= 0; i = bytes.IndexByte(text, old) {
		text[i], text = with, text[i+1:]
	}
}

func renderBinary(dst, value []byte) ([]byte, error) {
	return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value), '"'), nil
}

func renderUUID(dst, value []byte) ([]byte, error) {
	dst = append(dst, '"')
	for _, n := range [...]int{4, 2, 2, 2} {
		dst, value = append(hex.AppendEncode(dst, value[:n]), '-'), value[n:]
	}
	return append(hex.AppendEncode(dst, value), '"'), nil
}

// signed reads an INT32 or an INT64.
func signed(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}
