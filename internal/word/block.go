package word

import (
	"math/bits"
	"slices"
)

const (
	// BlockSize is how many bytes one word can mark, with a bit for each.
	BlockSize = 64
	// stride is how many bytes are copied at once, however few are needed.
	stride = 16
)

// A Block is that many bytes, and enough after them for a stride from any.
type Block [BlockSize + stride]byte

// Room is where a block is written with some bytes added or dropped.
type Room [2*BlockSize + stride]byte

// BlockOf returns the block that data starts with. It copies short data to spare,
// and fills that up with spaces.
func BlockOf(data []byte, spare *Block) *Block {
	const spaces = "                                                                                "
	if len(data) >= len(spare) {
		return (*Block)(data)
	}
	copy(spare[:], spaces)
	copy(spare[:], data)
	return spare
}

// Grow returns dst with room after its end, and that room.
func Grow(dst []byte) ([]byte, *Room) {
	dst = slices.Grow(dst, len(Room{}))
	return dst, (*Room)(dst[len(dst):cap(dst)])
}

// Equal marks the bytes that are c.
func (b *Block) Equal(c byte) uint64 {
	at := func(i int) uint64 { return gather(Equal(At(b[:], i), c)) << i }
	return at(0) | at(8) | at(16) | at(24) | at(32) | at(40) | at(48) | at(56)
}

// Special marks the bytes that a JSON string cannot hold as they are: quotes,
// backslashes and control characters.
func (b *Block) Special() uint64 {
	at := func(i int) uint64 {
		w := At(b[:], i)
		// Flipping bit 1 moves the quote to 0x20, just above the control characters.
		plain := (w&^High ^ Low*0x02 + Low*(0x80-0x21)) & (w&^High ^ Low*'\\' + Low*0x7f)
		return gather(^(plain|w)&High>>7) << i
	}
	return at(0) | at(8) | at(16) | at(24) | at(32) | at(40) | at(48) | at(56)
}

// gather returns a bit for each byte of flags, which is 1 or 0.
func gather(flags uint64) uint64 { return flags * 0x0102040810204080 >> 56 }

// Copy writes the bytes from i to end at r[n], and may write up to a stride more.
func (b *Block) Copy(r *Room, n, i, end int) {
	for ; ; n, i = n+stride, i+stride {
		// The masks change no index that matters, and spare the checks.
		*(*[stride]byte)(r[n&(2*BlockSize-1):]) = [stride]byte(b[i&(BlockSize-1):])
		if i+stride >= end {
			return
		}
	}
}

// AppendDoubled appends text with each c in it twice. c is not a space.
func AppendDoubled(dst, text []byte, c byte) []byte {
	var (
		spare Block
		room  *Room
	)
	for ; len(text) > 0; text = text[min(len(text), BlockSize):] {
		b := BlockOf(text, &spare)
		dst, room = Grow(dst)
		dst = dst[:len(dst)+min(len(text), BlockSize)+b.double(room, b.Equal(c))]
	}
	return dst
}

// double writes b with each marked byte twice, and returns how many those are.
func (b *Block) double(r *Room, marks uint64) (added int) {
	from := 0
	for ; marks != 0; marks &= marks - 1 {
		at := bits.TrailingZeros64(marks)
		b.Copy(r, from+added, from, at+1)
		from, added = at, added+1
	}
	b.Copy(r, from+added, from, BlockSize)
	return added
}
