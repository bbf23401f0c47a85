package rowexpr

import (
	"bytes"
	"cmp"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"kayak/internal/jsonrow"
)

// Shortcuts pass values to one another as JSON. Its first byte tells its kind,
// except that every number is of the kind '0' and both bools of the kind 't'.
const (
	declined = 0
	// opaque is an array or object of the row, which shortcuts do not look into.
	opaque = '?'
	// noMatch is the failure of regex.
	noMatch = '!'
)

var (
	null, yes, no             = []byte("null"), []byte("true"), []byte("false")
	opaqueValue, noMatchValue = []byte{opaque}, []byte{noMatch}
)

func kindOf(v []byte) byte {
	switch {
	case v == nil:
		return declined
	case v[0] == '-' || v[0]-'0' < 10:
		return '0'
	case v[0] == 'f':
		return 't'
	}
	return v[0]
}

func isPrimitive(kind byte) bool { return kind == '"' || kind == '0' || kind == 't' }

func truth(b bool) []byte {
	if b {
		return yes
	}
	return no
}

// isPlain reports whether JSON is ASCII without an escape.
func isPlain(json []byte) bool {
	for _, c := range json {
		if c >= utf8.RuneSelf || c == '\\' {
			return false
		}
	}
	return true
}

// normal returns text in Unicode's normal form C, as HCL holds all strings.
func normal(text []byte) []byte { return norm.NFC.Bytes(text) }

// text returns what a string is to HCL.
func (r *Reader) text(v []byte) (text []byte, ok bool) {
	switch {
	case kindOf(v) != '"':
		return nil, false
	case isPlain(v):
		return v[1 : len(v)-1], true
	}
	return normal(r.hold(jsonrow.AppendText(r.room(), v))), true
}

// spelling is text, but also takes what HCL converts to a string.
func (r *Reader) spelling(v []byte) (text []byte, ok bool) {
	if kind := kindOf(v); kind == '0' || kind == 't' {
		v = r.canonical(v)
		return v, v != nil
	}
	return r.text(v)
}

// quote returns text as a value.
func (r *Reader) quote(text []byte) []byte {
	return r.hold(jsonrow.AppendString(r.room(), normal(text)))
}

// canonical returns v as appendValue would write it, or nil.
func (r *Reader) canonical(v []byte) []byte {
	switch kind := kindOf(v); {
	case kind == opaque:
		return nil
	case kind == '0':
		return plainNumber(v)
	case kind == '"' && !isPlain(v):
		text, _ := r.text(v)
		return r.quote(text)
	}
	return v
}

// plainNumber returns a short decimal number without its trailing zeros, and
// nil for any other text.
func plainNumber(text []byte) []byte {
	const maxBytes = 30
	whole, fraction, point := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("."))
	if len(text) > maxBytes || !isDigits(whole) || point && !isDigits(fraction) || len(whole) > 1 && whole[0] == '0' {
		return nil
	}
	if point {
		text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
	}
	if string(text) == "-0" {
		return nil
	}
	return text
}

func isDigits(text []byte) bool {
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
	}
	return len(text) > 0
}

// natural returns a number that is written as at most 18 digits.
func natural(v []byte) (n int64, ok bool) {
	for _, c := range v {
		n = n*10 + int64(c-'0')
	}
	return n, len(v) <= 18 && isDigits(v)
}

// compareNumbers orders two numbers, if that can be done exactly in 64 bits.
func compareNumbers(a, b []byte) (order int, ok bool) {
	if x, ok := natural(a); ok {
		if y, ok := natural(b); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, okA := shortFloat(a)
	y, okB := shortFloat(b)
	return cmp.Compare(x, y), okA && okB
}

// shortFloat takes only numbers of so few digits that no two share a float64.
func shortFloat(v []byte) (float64, bool) {
	if kindOf(v) != '0' || len(v) > 15 || plainNumber(v) == nil {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(v), 64)
	return f, err == nil
}

// equal is HCL's == on two values.
func (r *Reader) equal(a, b []byte) (equal, ok bool) {
	x, y := kindOf(a), kindOf(b)
	switch {
	case x == declined || y == declined || x == noMatch || y == noMatch:
		return false, false
	case x != y:
		return false, x == 'n' || y == 'n' || isPrimitive(x) || isPrimitive(y)
	case x == '"':
		s, _ := r.text(a)
		t, _ := r.text(b)
		return bytes.Equal(s, t), true
	case x == '0':
		order, ok := compareNumbers(a, b)
		return order == 0, ok
	}
	return a[0] == b[0], x == 'n' || x == 't'
}
