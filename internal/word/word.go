// Package word looks at eight bytes at once. In text where a quote comes every
// few bytes, that is quicker than a branch on each, which would be guessed wrong.
package word

import "encoding/binary"

// A word with one of these in each of its bytes.
const (
	Low  = 0x0101010101010101
	High = 0x8080808080808080
)

// At returns the eight bytes from i on, the first one lowest.
func At(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8]) }

// Equal returns a word with 1 in each byte where w has c, and 0 in the others.
func Equal(w uint64, c byte) uint64 {
	x := w ^ Low*uint64(c)
	return ^(x&^High + ^uint64(High) | x) & High >> 7
}

// Counts returns in each byte how many are marked up to it, itself included.
func Counts(marks uint64) uint64 { return marks * Low }
