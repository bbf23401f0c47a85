package parquet

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
	"slices"
)

// trialValues is how many values a dictionary gets to show that some repeat.
const trialValues = 4096

// dictionary numbers the distinct values of a column chunk. It is a hash table
// of its own because a map would allocate for each value, and take twice as long.
type dictionary struct {
	values   []byte   // plain
	ends     []uint32 // of each value
	slots    []slot   // a power of two of them, at most half in use
	seen     int      // values looked up
	maxBytes int      // of memory
}

type slot struct {
	key    uint64 // a short value itself, or else its hash
	number int32  // of the value, from 1; 0 marks a free slot
	isHash bool
}

// The seeds are random so that no sender can choose values that collide.
var (
	hashSeed = maphash.MakeSeed()
	slotSeed = rand.Uint64()
)

func (d *dictionary) len() int { return len(d.ends) }

func (d *dictionary) reset() {
	clear(d.slots)
	d.values, d.ends, d.seen = d.values[:0], d.ends[:0], 0
}

// index appends the index of each plain value, whose width is 0 for text. It
// reports false, and adds nothing, if too few repeat or they are too many. The
// dictionary must then be reset before it is given more.
func (d *dictionary) index(dst []int32, values []byte, width int) ([]int32, bool) {
	count, size := d.len(), len(d.values)
	if d.slots == nil {
		d.slots = make([]slot, 16)
	}
	for len(values) > 0 {
		n := valueSize(values, width)
		var key uint64
		isHash := false
		switch {
		case width == 8:
			key = binary.LittleEndian.Uint64(values)
		case width == 0 && n < 4+8 && len(values) >= 4+8:
			key = shortKey(binary.LittleEndian.Uint64(values[4:]), n-4)
		default:
			key, isHash = keyOf(values[:n], width)
		}
		value := values[:n]
		values = values[n:]
		d.seen++

		i := d.home(key)
		for s := d.slots[i]; s.number != 0; s = d.slots[i] {
			if s.key == key && s.isHash == isHash && (!isHash || string(d.value(s.number-1)) == string(value)) {
				break
			}
			i = (i + 1) & (len(d.slots) - 1)
		}
		number := d.slots[i].number
		if number == 0 {
			if d.isFull(n) || d.seen >= trialValues && d.mostlyDistinct() {
				d.values, d.ends = d.values[:size], d.ends[:count]
				return dst, false
			}
			number = d.insert(i, slot{key: key, isHash: isHash}, value)
		}
		dst = append(dst, number-1)
	}
	// A first page too short for the trial is judged on what it has.
	return dst, count > 0 || d.seen > 0 && !d.mostlyDistinct()
}

// isFull reports whether n more bytes of values would take too much memory. Each
// value also needs two slots and an end.
func (d *dictionary) isFull(n int) bool { return len(d.values)+n+(2*16+4)*d.len() > d.maxBytes }

func (d *dictionary) mostlyDistinct() bool { return d.len()*10 > d.seen*9 }

// valueSize returns the size of the first of some plain values.
func valueSize(values []byte, width int) int {
	if width > 0 {
		return width
	}
	return 4 + int(binary.LittleEndian.Uint32(values))
}

// keyOf returns the key of a plain value whose width is not 8.
func keyOf(value []byte, width int) (key uint64, isHash bool) {
	switch {
	case width == 4:
		return uint64(binary.LittleEndian.Uint32(value)), false
	case width > 0 || len(value) >= 4+8:
		return maphash.Bytes(hashSeed, value), true
	}
	var word [8]byte
	n := copy(word[:], value[4:])
	return shortKey(binary.LittleEndian.Uint64(word[:]), n), false
}

// shortKey returns the first n bytes of word, up to seven, below their length.
func shortKey(word uint64, n int) uint64 { return word&(1<<(8*n&63)-1) | uint64(n)<<56 }

func (d *dictionary) home(key uint64) int {
	const odd = 0x9e3779b97f4a7c15
	key = (key ^ slotSeed) * odd
	return int((key^key>>32)*odd>>32) & (len(d.slots) - 1)
}

func (d *dictionary) value(index int32) []byte {
	if index == 0 {
		return d.values[:d.ends[0]]
	}
	return d.values[d.ends[index-1]:d.ends[index]]
}

// insert puts a new value in the free slot i, and returns its number.
func (d *dictionary) insert(i int, s slot, value []byte) int32 {
	if cap(d.values)-len(d.values) < len(value) {
		d.values = slices.Grow(d.values, min(3*len(d.values), d.maxBytes-len(d.values))) // append would take many more steps
	}
	d.values = append(d.values, value...)
	d.ends = append(d.ends, uint32(len(d.values)))
	s.number = int32(d.len())
	// Each collision is a branch guessed wrong, so a small table is kept sparse.
	if d.slots[i] = s; 2*d.len() > len(d.slots) || 16*d.len() > len(d.slots) && len(d.slots) < d.maxBytes/512 {
		d.grow()
	}
	return s.number
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots = make([]slot, 2*len(old))
	for _, s := range old {
		if s.number == 0 {
			continue
		}
		i := d.home(s.key)
		for d.slots[i].number != 0 {
			i = (i + 1) & (len(d.slots) - 1)
		}
		d.slots[i] = s
	}
}
