package jsonrow

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"kayak/internal/word"
)

// AppendString appends text, which must be valid UTF-8, as a JSON string. It
// escapes only what JSON requires.
func AppendString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for {
		n := unescapedLen(text)
		dst = append(dst, text[:n]...)
		if n == len(text) {
			return append(dst, '"')
		}
		if text = text[n:]; text[0] == '"' {
			if dst, n = appendQuotes(dst, text); n > 0 {
				text = text[n:]
				continue
			}
		}
		switch c := text[0]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		text = text[1:]
	}
}

// appendQuotes escapes whole words of text for as long as they need no escape
// but those of quotes, as JSON inside a string does. It returns how much it took.
func appendQuotes(dst, text []byte) (_ []byte, i int) {
	for ; i+8 <= len(text); i += 8 {
		w, n := word.At(text, i), len(dst)
		if !NeedsOnlyQuotesEscaped(w) {
			break
		}
		dst = slices.Grow(dst, 16)
		dst = dst[:n+word.Escape((*[16]byte)(dst[n:n+16]), w, word.Equal(w, '"'), '\\')]
	}
	return dst, i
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

var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendText appends the text of str, a checked JSON string with its quotes.
// Half a surrogate pair has no form in UTF-8, so its escape is kept as written.
func AppendText(dst, str []byte) []byte {
	s := str[1 : len(str)-1]
	for {
		n := bytes.IndexByte(s, '\\')
		if n < 0 {
			return append(dst, s...)
		}
		dst, s = appendEscape(append(dst, s[:n]...), s[n:])
		dst, s = appendDense(dst, s)
	}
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
				break
			}
		}
	}
	end, escaped := StringEnd(data, i)
	if escaped {
		return AppendText(dst, data[i:end]), end
	}
	return append(dst, data[i+1:end-1]...), end
}

// appendEscape appends the text of the escape that s starts with, and returns the rest.
func appendEscape(dst, s []byte) (_, rest []byte) {
	if s[1] != 'u' {
		return append(dst, unescaped[s[1]]), s[2:]
	}
	if r, size := unicodeEscape(s); size > 0 {
		return utf8.AppendRune(dst, r), s[size:]
	}
	return append(dst, s[:6]...), s[6:]
}

// appendDense appends text for as long as escapes of two bytes come close
// together, and returns the rest. It copies a word and then decodes an escape
// whether or not there is one, which is quicker than to branch on that.
func appendDense(dst, s []byte) (_, rest []byte) {
	n, i := len(dst), 0
	dst = slices.Grow(dst, len(s))
	dst = dst[:cap(dst)]
	for last := 0; i+10 <= len(s) && i-last < 32; {
		w := binary.LittleEndian.Uint64(s[i:])
		binary.LittleEndian.PutUint64(dst[n:], w)
		plain := bits.TrailingZeros64(((w^word.Low*'\\')-word.Low)&^w&word.High) / 8
		escapes := 1 - plain/8
		n, i = n+plain, i+plain
		if s[i+1] == 'u' && escapes > 0 {
			break
		}
		dst[n] = unescaped[s[i+1]]
		n, i, last = n+escapes, i+2*escapes, max(last, i*escapes)
	}
	return dst[:n], s[i:]
}

// unicodeEscape decodes the \u escape, or the pair of them, that s starts
// with. The size is 0 for half a pair.
func unicodeEscape(s []byte) (r rune, size int) {
	if r = hex4(s[2:]); !utf16.IsSurrogate(r) {
		return r, 6
	}
	if len(s) >= 12 && s[6] == '\\' && s[7] == 'u' {
		if r = utf16.DecodeRune(r, hex4(s[8:])); r != utf8.RuneError {
			return r, 12
		}
	}
	return 0, 0
}

func hex4(s []byte) (r rune) {
	for _, c := range s[:4] {
		r = r<<4 | rune(c&15+9*(c>>6)) // letters have bit 6 set, and digits do not
	}
	return r
}
