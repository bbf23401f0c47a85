package parquet

import "encoding/binary"

// runs is a cursor over numbers in Parquet's hybrid of repeated and bit-packed
// runs. It decodes on demand, since five bytes can stand for billions of them.
type runs struct {
	data  []byte // after the current run
	width int    // of a number, in bits

	left   int    // numbers in the current run
	value  uint32 // that it repeats, unless it is packed
	packed []byte
	bit    uint // of the next number in packed
}

// readRuns fills out, or reports that there are too few numbers.
func readRuns[T uint8 | uint32](r *runs, out []T) bool {
	for len(out) > 0 {
		if r.left == 0 && !r.nextRun() {
			return false
		}
		n := min(r.left, len(out))
		if r.packed == nil {
			for i := range out[:n] {
				out[i] = T(r.value)
			}
		} else {
			bit, width, mask := r.bit, uint(r.width), uint64(1)<<r.width-1
			for i := range out[:n] {
				out[i] = T(word(r.packed[bit/8:]) >> (bit % 8) & mask)
				bit += width
			}
			r.bit = bit
		}
		r.left, out = r.left-n, out[n:]
	}
	return true
}

func (r *runs) nextRun() bool {
	header, n := binary.Uvarint(r.data)
	if n <= 0 || header > 1<<32 {
		return false
	}
	data, count := r.data[n:], int(header>>1)
	r.packed, r.bit, r.value = nil, 0, 0
	size := 0
	switch {
	case header&1 == 0:
		if size = (r.width + 7) / 8; size > len(data) {
			return false
		}
		r.left, r.value = count, uint32(word(data[:size]))
	case r.width == 0:
		r.left = 8 * count
	default:
		size = min(count*r.width, len(data)) // some writers do not pad the last
		r.left, r.packed = 8*size/r.width, data
	}
	r.data = data[size:]
	return true
}

// word returns the first eight bytes of data, little-endian, or as many as it has.
func word(data []byte) uint64 {
	if len(data) < 8 {
		var padded [8]byte
		copy(padded[:], data)
		data = padded[:]
	}
	return binary.LittleEndian.Uint64(data)
}
