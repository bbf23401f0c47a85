package column

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"kayak/internal/jsonrow"
)

// Value is a value of a type that is not text. Of a string or JSON, it says
// only whether there is one.
type Value struct {
	Null bool
	// Int is an integer, 0 or 1 for a bool, microseconds since 1970 for a
	// timestamp, days since 1970 for a date, or the low half of a decimal
	// without its point, in two's complement.
	Int   int64
	High  int64 // the high half of a decimal
	Float float64
}

// No reason quotes the value, which may be private.
var (
	errNested    = errors.New(`the value is an object or an array; declare the column "json" to keep it`)
	errNotBool   = errors.New("the value is neither true nor false")
	errNotNumber = errors.New("the value is not a number")
	errTooFine   = errors.New("the value has more digits after the point than the type holds")
	errRange     = errors.New("the value is out of the type's range")
	errRounded   = errors.New(`a double would round the value; declare the column a decimal or "json" to keep it`)
)

// IsText reports whether t is string or json, whose values Parse and Append
// leave to the caller.
func (t Type) IsText() bool { return t.Kind == String || t.Kind == JSON }

// FromJSON returns the value of checked JSON, or why t cannot hold it exactly.
// A string counts as its text, so "12" is an integer. Empty JSON is null.
func (t Type) FromJSON(value []byte) (Value, error) {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return Value{Null: true}, nil
	case t.Kind != JSON && (value[0] == '{' || value[0] == '['):
		return Value{}, errNested
	case t.IsText():
		return Value{}, nil
	case value[0] != '"':
		return t.Parse(value)
	case bytes.IndexByte(value, '\\') < 0:
		return t.Parse(value[1 : len(value)-1])
	}
	return t.Parse(jsonrow.AppendText(nil, value))
}

// Parse returns the value that text spells, or why t cannot hold it exactly.
// Empty text is null, like an empty cell. t must not be text.
func (t Type) Parse(text []byte) (Value, error) {
	switch {
	case len(text) == 0:
		return Value{Null: true}, nil
	case t.Kind == Bool:
		return parseBool(text)
	case t.Kind == Timestamp:
		return parseTimestamp(text)
	case t.Kind == Date:
		return parseDate(text)
	}
	n, ok := parseNumber(text)
	switch {
	case !ok:
		return Value{}, errNotNumber
	case t.Kind == Decimal:
		return n.scaled(t.Precision, t.Scale)
	case t.Kind == Double:
		return parseDouble(n, text)
	}
	v, err := n.scaled(MaxPrecision, 0)
	if v.High != v.Int>>63 || t.Kind == Int32 && (v.Int < math.MinInt32 || v.Int > math.MaxInt32) {
		return Value{}, errRange
	}
	return v, err
}

func parseBool(text []byte) (Value, error) {
	switch string(text) {
	case "true", "True", "TRUE", "1":
		return Value{Int: 1}, nil
	case "false", "False", "FALSE", "0":
		return Value{}, nil
	}
	return Value{}, errNotBool
}

// parseDouble also takes a double that was printed with more digits than it
// needs, as C's %.17g prints 0.1.
func parseDouble(n number, text []byte) (Value, error) {
	for _, precision := range []int{-1, n.digits - 1} {
		if f, ok := n.double(text, precision); ok {
			return Value{Float: f}, nil
		}
	}
	return Value{}, errRounded
}

// Append appends the one spelling of v, which is not null: JSON for a bool or
// a number, and RFC 3339 in UTC for a timestamp or a date. t must not be text.
func (t Type) Append(dst []byte, v Value) []byte {
	switch t.Kind {
	case Bool:
		return strconv.AppendBool(dst, v.Int != 0)
	case Double:
		if abs := math.Abs(v.Float); abs != 0 && (abs < 1e-6 || abs >= 1e21) {
			return strconv.AppendFloat(dst, v.Float, 'e', -1, 64)
		}
		return AppendPlainDouble(dst, v.Float)
	case Decimal:
		return appendDecimal(dst, v, t.Scale)
	case Timestamp:
		return appendTimestamp(dst, v)
	case Date:
		return appendDate(dst, v)
	}
	return strconv.AppendInt(dst, v.Int, 10)
}
