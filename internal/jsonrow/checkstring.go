package jsonrow

import (
	"bytes"
	"math/bits"
	"unicode/utf8"
)

// Text with escapes or characters beyond ASCII goes through a finite automaton,
// because a branch on each character would mostly be guessed wrong.
//
// A state is the place of four bits in a word. For each byte, transitions has a
// word that holds, in that place, the state that follows.
const (
	ended = 4 * iota // by the closing quote or by a fault
	between
	afterBackslash
	hex4Left
	hex3Left
	hex2Left
	hex1Left
	tail3Left // bytes of a character in UTF-8
	tail2Left
	tail1Left
	afterE0 // these four narrow the range of the next byte
	afterED
	afterF0
	afterF4
)

var transitions = func() (table [256]uint64) {
	span := func(from int, first, last byte, to int) {
		for c := int(first); c <= int(last); c++ {
			table[c] = table[c]&^(60<<from) | uint64(to)<<from
		}
	}
	each := func(from int, set string, to int) {
		for _, c := range []byte(set) {
			span(from, c, c, to)
		}
	}
	span(between, ' ', 0x7f, between)
	each(between, `"`, ended)
	each(between, `\`, afterBackslash)
	each(afterBackslash, `"\/bfnrt`, between)
	each(afterBackslash, "u", hex4Left)
	for from, to := range map[int]int{hex4Left: hex3Left, hex3Left: hex2Left, hex2Left: hex1Left, hex1Left: between} {
		each(from, "0123456789abcdefABCDEF", to)
	}
	// This is the syntax in section 4 of RFC 3629.
	span(between, 0xc2, 0xdf, tail1Left)
	span(between, 0xe1, 0xef, tail2Left)
	span(between, 0xf1, 0xf3, tail3Left)
	each(between, "\xe0", afterE0)
	each(between, "\xed", afterED)
	each(between, "\xf0", afterF0)
	each(between, "\xf4", afterF4)
	span(afterE0, 0xa0, 0xbf, tail1Left)
	span(afterED, 0x80, 0x9f, tail1Left)
	span(afterF0, 0x90, 0xbf, tail2Left)
	span(afterF4, 0x80, 0x8f, tail2Left)
	span(tail3Left, 0x80, 0xbf, tail2Left)
	span(tail2Left, 0x80, 0xbf, tail1Left)
	span(tail1Left, 0x80, 0xbf, between)
	return table
}()

// stretch is how many bytes checkCharacters takes before it lets its caller
// look for plain text again.
const stretch = 48

// checkCharacters steps over some characters inside a string, from i on. It
// stops at the closing quote if not before, or gives a fault's place and reason.
func checkCharacters(data []byte, i int) (end int, reason string) {
	for state, pause := between, i+stretch; ; i++ {
		next := int(bits.RotateLeft64(transitions[data[i]], -state) & 60)
		switch {
		case next == ended && state == between && data[i] == '"':
			return i, ""
		case next == ended:
			return stringFault(data, i, state)
		case i >= pause && next == between:
			return i + 1, ""
		}
		state = next
	}
}

// stringFault explains why data[i] cannot follow state, and returns the start
// of the character or escape that it spoils.
func stringFault(data []byte, i, state int) (start int, reason string) {
	switch {
	case state == between && data[i] < ' ':
		return i, "a control character in a string must be escaped"
	case afterBackslash <= state && state <= hex1Left:
		return bytes.LastIndexByte(data[:i], '\\'), "unknown escape in a string"
	case state != between:
		for i--; !utf8.RuneStart(data[i]); {
			i--
		}
	}
	return i, "the text is not UTF-8"
}
