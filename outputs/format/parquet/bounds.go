package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"kayak/internal/column"
)

// maxBoundBytes keeps long text out of the footer. A chunk with a longer least
// or greatest value states neither.
const maxBoundBytes = 256

// bounds tracks the least and the greatest value of a column chunk, by which
// engines skip row groups.
type bounds struct{ least, greatest []byte }

// add takes in some plain values.
func (b *bounds) add(l leaf, values []byte) {
	if len(values) == 0 || l.typ.Kind == column.JSON {
		return
	}
	var least, greatest []byte
	switch l.physical {
	case asInt64:
		least, greatest = extremes(values, 8, readInt64)
	case asDouble:
		least, greatest = extremes(values, 8, readDouble)
	case asInt32:
		least, greatest = extremes(values, 4, readInt32)
	case asBool:
		least, greatest = []byte{slices.Min(values)}, []byte{slices.Max(values)}
	default:
		least, greatest = byteExtremes(l.physical, values)
	}
	// One byte over the limit is enough to order a value among those under it.
	if b.least == nil || l.compare(least, b.least) < 0 {
		b.least = bytes.Clone(least[:min(len(least), maxBoundBytes+1)])
	}
	if b.greatest == nil || l.compare(greatest, b.greatest) > 0 {
		b.greatest = bytes.Clone(greatest[:min(len(greatest), maxBoundBytes+1)])
	}
}

func (b *bounds) result(l leaf) (least, greatest []byte) {
	if max(len(b.least), len(b.greatest)) > maxBoundBytes {
		return nil, nil
	}
	if l.physical == asDouble && b.least != nil {
		// The format asks that a bound of zero take in both zeros.
		if readDouble(b.least) == 0 {
			b.least[7] = 0x80
		}
		if readDouble(b.greatest) == 0 {
			b.greatest[7] = 0
		}
	}
	return b.least, b.greatest
}

func extremes[T int64 | float64](values []byte, width int, read func([]byte) T) (least, greatest []byte) {
	lowAt, highAt := 0, 0
	low, high := read(values), read(values)
	for i := width; i < len(values); i += width {
		if v := read(values[i:]); v < low {
			low, lowAt = v, i
		} else if v > high {
			high, highAt = v, i
		}
	}
	return values[lowAt:][:width], values[highAt:][:width]
}

func byteExtremes(p physical, values []byte) (least, greatest []byte) {
	for len(values) > 0 {
		n := valueSize(values, p.width)
		v := values[:n]
		if values = values[n:]; p == asText {
			v = v[4:]
		}
		switch {
		case least == nil:
			least, greatest = v, v
		case p.compare(v, greatest) > 0:
			greatest = v
		case p.compare(v, least) < 0:
			least = v
		}
	}
	return least, greatest
}

func (p physical) compare(a, b []byte) int {
	switch p {
	case asInt64:
		return cmp.Compare(readInt64(a), readInt64(b))
	case asInt32:
		return cmp.Compare(readInt32(a), readInt32(b))
	case asDouble:
		return cmp.Compare(readDouble(a), readDouble(b))
	case asInt128:
		return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b))
	}
	return bytes.Compare(a, b)
}

func readInt32(b []byte) int64    { return int64(int32(binary.LittleEndian.Uint32(b))) }
func readInt64(b []byte) int64    { return int64(binary.LittleEndian.Uint64(b)) }
func readDouble(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
