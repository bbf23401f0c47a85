package jsonrow

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"kayak/internal/word"
)

// AppendString appends text, which must be valid UTF-8, as a JSON string. It
// escapes only what JSON requires.
func AppendString(dst, text []byte) []byte {
	n := unescapedLen(text)
	if dst = append(append(dst, '"'), text[:n]...); n < len(text) {
		dst = appendEscaped(dst, text[n:])
	}
	return append(dst, '"')
}

// StringLen returns how many bytes AppendString would append.
func StringLen(text []byte) int {
	n := len(`""`) + len(text) + bytes.Count(text, []byte(`"`)) + bytes.Count(text, []byte(`\`))
	for len(text) >= 8 && (word.At(text, 0)-word.Low*' ')&^word.At(text, 0)&word.High == 0 {
		text = text[8:] // it has no control character
	}
	for _, c := range text {
		switch {
		case c >= ' ':
		case escapes[c] != 0:
			n += len(`\n`) - 1
		default:
			n += len(`\u0000`) - 1
		}
	}
	return n
}

// escapes holds the letter that stands for a byte after a backslash, if any does.
var escapes = [256]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

func appendEscaped(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	var (
		spare word.Block
		room  *word.Room
	)
	for len(text) > 0 {
		dst, room = word.Grow(dst)
		taken, added := escapeBlock(room, word.BlockOf(text, &spare))
		if taken >= len(text) {
			return dst[:len(dst)+len(text)+added]
		}
		if dst, text = dst[:len(dst)+taken+added], text[taken:]; taken < word.BlockSize {
			dst, text = append(dst, '\\', 'u', '0', '0', hex[text[0]>>4], hex[text[0]&15]), text[1:]
		}
	}
	return dst
}

// escapeBlock writes b up to any byte whose escape is a long one. It returns how
// many bytes it took, and how many more it wrote.
func escapeBlock(r *word.Room, b *word.Block) (taken, added int) {
	from := 0
	for marks := b.Special(); marks != 0; marks &= marks - 1 {
		at := bits.TrailingZeros64(marks)
		b.Copy(r, from+added, from, at)
		letter := escapes[b[at]]
		if letter == 0 {
			return at, added
		}
		binary.LittleEndian.PutUint16(r[(at+added)&(2*word.BlockSize-1):], '\\'|uint16(letter)<<8)
		from, added = at+1, added+1
	}
	if from < word.BlockSize {
		b.Copy(r, from+added, from, word.BlockSize)
	}
	return word.BlockSize, added
}

// NeedsOnlyQuotesEscaped reports whether w has no control character or backslash.
func NeedsOnlyQuotesEscaped(w uint64) bool {
	return ((w-word.Low*' ')|((w^word.Low*'\\')-word.Low))&^w&word.High == 0
}

// unescapedLen returns how many of text's first bytes need no escape.
func unescapedLen(text []byte) (i int) {
	for ; i+8 <= len(text); i += 8 {
		w := binary.LittleEndian.Uint64(text[i:])
		// As in special, but bytes beyond ASCII pass.
		if m := (((w ^ word.Low*0x02) - word.Low*0x21) | ((w ^ word.Low*'\\') - word.Low)) &^ w & word.High; m != 0 {
			return i + bits.TrailingZeros64(m)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}
