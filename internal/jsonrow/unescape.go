package jsonrow

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"kayak/internal/word"
)

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendText appends the text of str, a checked JSON string with its quotes.
// Half a surrogate pair has no form in UTF-8, so its escape is kept as written.
func AppendText(dst, str []byte) []byte {
	if text := str[1 : len(str)-1]; bytes.IndexByte(text, '\\') < 0 {
		return append(dst, text...)
	}
	dst, _ = appendPlain(dst, str, 1)
	return dst
}

// AppendTextAt is AppendText for the string that starts at i, and also returns
// the index after it. A short string is copied in the pass that finds its end.
func AppendTextAt(dst, data []byte, i int) (_ []byte, end int) {
	const short = 32
	if n := len(dst); cap(dst)-n >= short && len(data)-i > short {
		from, to := (*[short]byte)(data[i+1:]), (*[short]byte)(dst[n:n+short])
		*to = *from
		for at := 0; at <= short-8; at += 8 {
			if m := quoteOrBackslash(binary.LittleEndian.Uint64(from[at:])); m != 0 {
				if at += bits.TrailingZeros64(m) / 8; from[at%short] == '"' {
					return dst[:n+at], i + at + len(`""`)
				}
				return appendUnescaped(dst[:n+at], data, i+1+at)
			}
		}
	}
	return appendPlain(dst, data, i+1)
}

// appendPlain appends the rest of a string, from i on, in the hope that it has
// no escape. It returns the index after the string.
func appendPlain(dst, data []byte, i int) (_ []byte, end int) {
	plain := data[i : i+bytes.IndexByte(data[i:], '"')]
	if n := bytes.IndexByte(plain, '\\'); n >= 0 {
		return appendUnescaped(append(dst, plain[:n]...), data, i+n)
	}
	return append(dst, plain...), i + len(plain) + 1
}

// appendUnescaped is appendPlain for a string that has escapes.
func appendUnescaped(dst, data []byte, i int) (_ []byte, end int) {
	var (
		spare word.Block
		room  *word.Room
	)
	for {
		dst, room = word.Grow(dst)
		taken, written, ended := unescapeBlock(room, word.BlockOf(data[i:], &spare))
		if dst, i = dst[:len(dst)+written], i+taken; ended {
			return dst, i
		}
	}
}

// unescapeBlock writes the text of b, and of an escape that only begins in it. It
// stops after the string's closing quote, if that comes.
func unescapeBlock(r *word.Room, b *word.Block) (taken, written int, ended bool) {
	for marks := b.Special(); marks != 0; {
		at := bits.TrailingZeros64(marks)
		b.Copy(r, written, taken, at)
		written += at - taken
		switch letter := b[at+1]; {
		case b[at] == '"':
			return at + 1, written, true
		case letter != 'u':
			r[written] = unescaped[letter]
			taken, written, marks = at+2, written+1, marks&(marks-1)&^(2<<at)
		default:
			text, rest := appendUnicode(r[:written], b[at:])
			taken, written = len(b)-len(rest), len(text)
			marks &^= 1<<taken - 1
		}
	}
	if taken < word.BlockSize {
		b.Copy(r, written, taken, word.BlockSize)
		taken, written = word.BlockSize, written+word.BlockSize-taken
	}
	return taken, written, false
}

// appendUnicode appends the text of the \u escape, or the pair of them, that s
// starts with, and returns the rest.
func appendUnicode(dst, s []byte) (_, rest []byte) {
	r := hex4(s[2:])
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(dst, r), s[6:]
	}
	if s[6] == '\\' && s[7] == 'u' {
		if r = utf16.DecodeRune(r, hex4(s[8:])); r != utf8.RuneError {
			return utf8.AppendRune(dst, r), s[12:]
		}
	}
	return append(dst, s[:6]...), s[6:]
}

func hex4(s []byte) (r rune) {
	for _, c := range s[:4] {
		r = r<<4 | rune(c&15+9*(c>>6)) // letters have bit 6 set, and digits do not
	}
	return r
}
