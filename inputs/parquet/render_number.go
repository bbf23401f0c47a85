package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"

	typed "kayak/internal/column"
)

// maxScale and maxDecimalBytes are far past the 76 digits of the widest writers.
const maxScale, maxDecimalBytes = 1000, 512

func renderSigned(dst, value []byte) ([]byte, error) {
	return strconv.AppendInt(dst, signed(value), 10), nil
}

func renderUnsigned(dst, value []byte) ([]byte, error) {
	return strconv.AppendUint(dst, word(value), 10), nil
}

func renderFloat(dst, value []byte) ([]byte, error) {
	if len(value) == 4 {
		return appendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(value))), 32), nil
	}
	return appendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)), 64), nil
}

func renderFloat16(dst, value []byte) ([]byte, error) {
	bits := binary.LittleEndian.Uint16(value)
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		f = math.Inf(1)
	case exponent == 31:
		f = math.NaN()
	}
	return appendFloat(dst, math.Copysign(f, float64(int16(bits))), 32), nil
}

// appendFloat writes the fewest digits that read back as f. Past 2^53 it uses
// an exponent, so that no rounded number looks like an exact integer.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case size >= 1e-6 && size <= 1<<53 || size == 0:
		if bits == 64 {
			return typed.AppendPlainDouble(dst, f)
		}
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case math.IsNaN(f):
		return append(dst, `"NaN"`...)
	case math.IsInf(f, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(f, -1):
		return append(dst, `"-Infinity"`...)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bits)
}

var errDecimalSize = errors.New("the decimal is empty, or has over a thousand digits")

// decimalRenderer renders an integer, or big-endian two's complement, over 10^scale.
func decimalRenderer(scale int, isInt bool) renderer {
	return func(dst, value []byte) ([]byte, error) {
		var buffer [48]byte
		var digits []byte
		switch {
		case isInt:
			digits = strconv.AppendInt(buffer[:0], signed(value), 10)
		case len(value) == 0 || len(value) > maxDecimalBytes:
			dst, _ = renderBinary(dst, value)
			return dst, errDecimalSize
		default:
			digits = appendTwosComplement(buffer[:0], value)
		}
		return typed.AppendScaled(dst, digits, scale), nil
	}
}

func appendTwosComplement(dst, value []byte) []byte {
	// Most values are small, and their first bytes only repeat the sign.
	for len(value) > 8 && int8(value[0]) == int8(value[1])>>7 {
		value = value[1:]
	}
	if len(value) <= 8 {
		n := int64(int8(value[0]))
		for _, b := range value[1:] {
			n = n<<8 | int64(b)
		}
		return strconv.AppendInt(dst, n, 10)
	}
	n := new(big.Int).SetBytes(value)
	if int8(value[0]) < 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
	}
	return n.Append(dst, 10)
}
