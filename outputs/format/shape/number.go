package shape

import (
	"bytes"
	"math"

	"kayak/internal/column"
	"kayak/internal/jsonrow"
)

// BigType is the type of a Big column.
var BigType = column.Type{Kind: column.Decimal, Precision: column.MaxPrecision}

// Up to this many digits, a number and its power of ten are both exact in a
// double, so that one division gives the nearest double, and that gives the
// number back.
const shortDigits = 15

var powersOfTen = [shortDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Number reads the number that starts at i, in a row that has its newline. It
// returns the narrowest kind that holds it, its value as an integer if that is
// Int or Long, its value as a double if that is Int or Double, and its end.
func Number(data []byte, i int) (kind Kind, integer int64, double float64, end int) {
	first, sign := i, int64(1)
	if data[i] == '-' {
		first, sign = i+1, -1
	}
	var n uint64
	for end = first; data[end]-'0' < 10; end++ {
		n = n*10 + uint64(data[end]-'0')
	}
	digits := end - first

	switch {
	case data[end] == '.':
		for end++; data[end]-'0' < 10; end++ {
			n = n*10 + uint64(data[end]-'0')
		}
		if all := end - first - 1; all <= shortDigits && data[end]|0x20 != 'e' {
			return Double, 0, float64(sign) * float64(int64(n)) / powersOfTen[all-digits], end
		}
	case data[end]|0x20 == 'e', digits > 19, n > math.MaxInt64, n == 0 && sign < 0:
	case n <= 1<<53:
		return Int, sign * int64(n), float64(sign * int64(n)), end
	default:
		return Long, sign * int64(n), 0, end
	}
	end = jsonrow.ValueEnd(data, i)
	kind, integer, double = rareNumber(data[i:end])
	return kind, integer, double, end
}

func rareNumber(text []byte) (Kind, int64, float64) {
	if bytes.ContainsAny(text, ".eE") || string(text) == "-0" {
		if f, exact := column.ExactDouble(text); exact {
			return Double, 0, f
		}
		return JSON, 0, 0
	}
	if v, err := (column.Type{Kind: column.Int64}).Parse(text); err == nil {
		return Long, v.Int, 0
	}
	if _, err := BigType.Parse(text); err == nil {
		return Big, 0, 0
	}
	return JSON, 0, 0
}
