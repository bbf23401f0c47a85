// Package word looks at eight bytes at once. In text where a quote comes every
// few bytes, that is quicker than a branch on each, which would be guessed wrong.
package word

import "encoding/binary"

// A word with one of these in each of its bytes.
const (
	Low  = 0x0101010101010101
	High = 0x8080808080808080
)

// places has each byte's own index in it.
const places = 0x0706050403020100

// At returns the eight bytes from i on, the first one lowest.
func At(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8]) }

// Equal returns a word with 1 in each byte where w has c, and 0 in the others.
func Equal(w uint64, c byte) uint64 {
	x := w ^ Low*uint64(c)
	return ^(x&^High + ^uint64(High) | x) & High >> 7
}

// Counts returns in each byte how many are marked up to it, itself included.
func Counts(marks uint64) uint64 { return marks * Low }

// Escape writes w's bytes with c before each marked one, and returns how many that makes.
func Escape(to *[16]byte, w, marks uint64, c byte) int {
	binary.LittleEndian.PutUint64(to[:], Low*uint64(c))
	binary.LittleEndian.PutUint64(to[8:], Low*uint64(c))
	counts := Counts(marks)
	at := places + counts
	to[at&15], to[at>>8&15], to[at>>16&15], to[at>>24&15] = byte(w), byte(w>>8), byte(w>>16), byte(w>>24)
	to[at>>32&15], to[at>>40&15], to[at>>48&15], to[at>>56&15] = byte(w>>32), byte(w>>40), byte(w>>48), byte(w>>56)
	return 8 + int(counts>>56)
}
