package jsonrow

import (
	"encoding/binary"
	"math/bits"
)

// The functions here step through JSON that is already checked, by index.
// Given anything else they may panic.

// SkipSpace returns the index of the first byte from i on that is not white
// space. There must be one; a newline counts.
func SkipSpace(data []byte, i int) int { return skipSpace(data, i) }

// StringEnd returns the index after the string that starts at i, and whether
// the string has an escape.
func StringEnd(data []byte, i int) (end int, escaped bool) {
	for i++; ; {
		for i+8 <= len(data) {
			w := binary.LittleEndian.Uint64(data[i : i+8])
			if m := (((w ^ lowBits*'"') - lowBits) | ((w ^ lowBits*'\\') - lowBits)) &^ w & highBits; m != 0 {
				i += bits.TrailingZeros64(m) / 8
				break
			}
			i += 8
		}
		switch data[i] {
		case '"':
			return i + 1, escaped
		case '\\':
			escaped = true
			i++
		}
		i++
	}
}

// ValueEnd returns the index after the value that starts at i.
func ValueEnd(data []byte, i int) int {
	switch data[i] {
	case '"':
		i, _ = StringEnd(data, i)
		return i
	case '{', '[':
		return containerEnd(data, i)
	case 't', 'n':
		return i + len("true")
	case 'f':
		return i + len("false")
	}
	for i++; i < len(data) && inNumber[data[i]]; {
		i++
	}
	return i
}

var inNumber = func() (set [256]bool) {
	for _, c := range "0123456789.eE+-" {
		set[c] = true
	}
	return set
}()

func containerEnd(data []byte, i int) int {
	for depth := 0; ; {
		switch data[i] {
		case '"':
			i, _ = StringEnd(data, i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		i++
	}
}

// Next moves to the next member of an object or element of an array. i is the
// index after the opening bracket or after a value. If there is no more, Next
// returns the index after the closing bracket.
func Next(data []byte, i int) (next int, more bool) {
	for ; ; i++ {
		switch data[i] {
		case ',', ' ', '\t', '\r':
		case '}', ']':
			return i + 1, false
		default:
			return i, true
		}
	}
}

// Key returns the key, with its quotes, of the member that starts at i, and
// the index of the member's value.
func Key(data []byte, i int) (key []byte, value int) {
	end, _ := StringEnd(data, i)
	return data[i:end], skipSpace(data, skipSpace(data, end)+1)
}
