package jsonrow

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"kayak/internal/word"
)

// The functions here step through JSON that is already checked, by index.
// Given anything else they may panic.

// SkipSpace returns the index of the first byte from i on that is not white
// space. There must be one; a newline counts.
func SkipSpace(data []byte, i int) int { return skipSpace(data, i) }

// StringEnd returns the index after the string that starts at i, and whether
// the string has an escape.
func StringEnd(data []byte, i int) (end int, escaped bool) {
	// Most strings are too short to be worth a call.
	start := i + 1
	for i = start; i+8 <= len(data) && i < start+32; i += 8 {
		if m := quoteOrBackslash(binary.LittleEndian.Uint64(data[i : i+8])); m != 0 {
			if i += bits.TrailingZeros64(m) / 8; data[i] == '"' {
				return i + 1, false
			}
			break
		}
	}
	return longStringEnd(data, i)
}

// quoteOrBackslash flags, in its top bit, the first of w's eight bytes that is either.
func quoteOrBackslash(w uint64) uint64 {
	return (((w ^ word.Low*'"') - word.Low) | ((w ^ word.Low*'\\') - word.Low)) &^ w & word.High
}

// longStringEnd is StringEnd from an index inside the string with no escape before it.
func longStringEnd(data []byte, i int) (end int, escaped bool) {
	for end = i; ; end++ {
		n := bytes.IndexByte(data[end:], '"')
		if n < 0 {
			panic("a string does not end")
		}
		end += n
		backslashes := 0
		for data[end-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end + 1, bytes.IndexByte(data[i:end], '\\') >= 0
		}
		// More are likely to follow. A quote after exactly one backslash is no end.
		for ; end+1+8 <= len(data); end += 8 {
			quotes := word.Equal(word.At(data, end+1), '"')
			if quotes&^word.Equal(word.At(data, end), '\\')|quotes&word.Equal(word.At(data, end-1), '\\') != 0 {
				break
			}
		}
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
