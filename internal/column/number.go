package column

import (
	"math/bits"
	"strconv"
)

// A number is exactly ±coefficient × 10^exponent. The coefficient does not end
// in a zero.
type number struct {
	negative    bool
	coefficient uint128 // meaningless past MaxPrecision digits
	digits      int     // in the coefficient; 0 for zero
	exponent    int
}

type uint128 struct{ high, low uint64 }

// push appends a decimal digit.
func (u uint128) push(digit byte) uint128 {
	high, low := bits.Mul64(u.low, 10)
	low, carry := bits.Add64(low, uint64(digit), 0)
	return uint128{u.high*10 + high + carry, low}
}

func (u uint128) negate() uint128 {
	low, borrow := bits.Sub64(0, u.low, 0)
	return uint128{-u.high - borrow, low}
}

// IsNumber reports whether text is a plain number: a sign, digits, a point and
// an exponent, all but the digits optional.
func IsNumber(text []byte) bool {
	_, ok := parseNumber(text)
	return ok
}

func parseNumber(text []byte) (n number, ok bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, text = text[0] == '-', text[1:]
	}
	zeros, point := 0, false // zeros wait until another digit follows them
	for i, c := range text {
		switch {
		case c == '0':
			zeros++
		case '1' <= c && c <= '9':
			for ; zeros > 0 && n.digits > 0; zeros-- {
				n.coefficient, n.digits = n.coefficient.push(0), n.digits+1
			}
			n.coefficient, n.digits, zeros = n.coefficient.push(c-'0'), n.digits+1, 0
		case c == '.' && !point:
			point = true
			continue
		case c|0x20 == 'e' && ok:
			exponent, ok := parseExponent(text[i+1:])
			n.exponent += zeros + exponent
			return n, ok
		default:
			return n, false
		}
		if ok = true; point {
			n.exponent--
		}
	}
	n.exponent += zeros
	return n, ok
}

// parseExponent stops counting at a size that no row's digits can offset.
func parseExponent(text []byte) (exponent int, ok bool) {
	sign := 1
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		sign, text = ','-int(text[0]), text[1:] // the comma lies between + and -
	}
	for _, c := range text {
		if c < '0' || c > '9' {
			return 0, false
		}
		exponent = min(exponent*10+int(c-'0'), 1e8)
	}
	return sign * exponent, len(text) > 0
}

// scaled returns n × 10^scale in two's complement, if that is a whole number
// of at most the given digits.
func (n number) scaled(digits, scale int) (Value, error) {
	if n.digits == 0 {
		return Value{}, nil
	}
	shift := n.exponent + scale
	if shift < 0 {
		return Value{}, errTooFine
	}
	if n.digits+shift > digits {
		return Value{}, errRange
	}
	u := n.coefficient
	for range shift {
		u = u.push(0)
	}
	if n.negative {
		u = u.negate()
	}
	return Value{Int: int64(u.low), High: int64(u.high)}, nil
}

// ExactDouble returns the double nearest to a plain number, and whether its
// shortest spelling, which is what readers show, is that same number.
func ExactDouble(text []byte) (float64, bool) {
	n, _ := parseNumber(text)
	return n.double(text, -1)
}

// maxDoubleDigits is how many digits tell any double from the others.
const maxDoubleDigits = 17

// double returns the double nearest to n, which text spells, and whether that
// is n again when it is printed with this precision.
func (n number) double(text []byte, precision int) (float64, bool) {
	if n.digits > maxDoubleDigits {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return 0, false
	}
	if n.digits == 0 || n.digits <= 15 && n.exponent > -300 && len(text) < 32 {
		return f, true // every such number survives
	}
	var buf [32]byte
	back, _ := parseNumber(strconv.AppendFloat(buf[:0], f, 'e', precision, 64))
	return f, back == n
}
