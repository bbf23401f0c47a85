package column

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
)

// appendDecimal appends v ÷ 10^scale, with scale digits after the point.
func appendDecimal(dst []byte, v Value, scale int) []byte {
	var buf [MaxPrecision + 1]byte
	digits := strconv.AppendInt(buf[:0], v.Int, 10)
	if v.High != v.Int>>63 {
		wide := new(big.Int).Lsh(big.NewInt(v.High), 64)
		digits = wide.Add(wide, new(big.Int).SetUint64(uint64(v.Int))).Append(nil, 10)
	}
	return AppendScaled(dst, digits, scale)
}

// AppendScaled appends the digits of an integer with the last scale of them after a point.
func AppendScaled(dst, integer []byte, scale int) []byte {
	digits, negative := bytes.CutPrefix(integer, []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	whole := max(len(digits)-scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits[whole:]...)
}

// AppendPlainDouble appends the fewest digits that read back as f, with no exponent.
func AppendPlainDouble(dst []byte, f float64) []byte {
	// Most doubles in data are prices or measures with few places. Up to 15
	// digits, a number that reads back as f is the only such one.
	const places, scale = 6, 1e6
	units := math.Floor(f*scale + 0.5)
	if !(units/scale == f && f != 0 && math.Abs(units) < 1e15) {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	var buf [16]byte
	dst = AppendScaled(dst, strconv.AppendInt(buf[:0], int64(units), 10), places)
	return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
}
