package parquet

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
)

// trialValues is how many values a dictionary gets to show that some repeat.
const trialValues = 4096

// dictionary numbers the distinct values of a column chunk. It is a hash table
// of its own because a map would allocate for each value, and take twice as long.
type dictionary struct {
	values []byte   // plain
	ends   []uint32 // of each value
	slots  []slot   // a power of two of them, at most half in use
	seen   int      // values looked up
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
// reports false, and adds nothing, if too few repeat or they pass maxBytes. The
// dictionary must then be reset before it is given more.
func (d *dictionary) index(dst []int32, values []byte, width, maxBytes int) ([]int32, bool) {
	count, size := d.len(), len(d.values)
	if d.slots == nil {
		d.slots = make([]slot, 16)
	}
	for len(values) > 0 {
		n := valueSize(values, width)
		key, isHash := keyOf(values, n, width)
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
			if len(d.values)+n > maxBytes || d.seen >= trialValues && d.mostlyDistinct() {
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

func (d *dictionary) mostlyDistinct() bool { return d.len()*10 > d.seen*9 }

// valueSize returns the size of the first of some plain values.
func valueSize(values []byte, width int) int {
	if width > 0 {
		return width
	}
	return 4 + int(binary.LittleEndian.Uint32(values))
}

// keyOf returns the key of the first plain value, which has n bytes.
func keyOf(values []byte, n, width int) (key uint64, isHash bool) {
	switch {
	case width == 8:
		return binary.LittleEndian.Uint64(values), false
	case width == 4:
		return uint64(binary.LittleEndian.Uint32(values)), false
	case width > 0 || n >= 4+8:
		return maphash.Bytes(hashSeed, values[:n]), true
	}
	// Up to seven bytes of text, below their length.
	var word [8]byte
	if len(values) >= 4+8 {
		word = [8]byte(values[4:])
	} else {
		copy(word[:], values[4:])
	}
	return binary.LittleEndian.Uint64(word[:])&(1<<(8*(n-4))-1) | uint64(n)<<56, false
}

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
	d.values = append(d.values, value...)
	d.ends = append(d.ends, uint32(len(d.values)))
	s.number = int32(d.len())
	if d.slots[i] = s; 2*d.len() > len(d.slots) {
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
