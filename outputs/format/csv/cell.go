package csv

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"

	"kayak/internal/column"
)

// dialect says how text becomes a cell.
type dialect struct {
	delimiter      []byte
	escapeFormulas bool
	inLiterals     bool      // the delimiter can occur in a number, true or false
	needsQuotes    [256]bool // for a byte; of a longer delimiter, the first
}

func newDialect(delimiter string, escapeFormulas bool) *dialect {
	d := &dialect{
		delimiter:      []byte(delimiter),
		escapeFormulas: escapeFormulas,
		inLiterals:     strings.ContainsAny(delimiter, "0123456789+-.Etruefals"),
	}
	for _, c := range []byte{'"', '\r', '\n', delimiter[0]} {
		d.needsQuotes[c] = true
	}
	return d
}

func (d *dialect) appendDelimiter(dst []byte) []byte {
	if len(d.delimiter) == 1 {
		return append(dst, d.delimiter[0])
	}
	return append(dst, d.delimiter...)
}

var startsFormula = [256]bool{'=': true, '+': true, '-': true, '@': true, '\t': true, '\r': true}

// isBare reports whether the inside of a JSON string is sure to be its own cell.
// With no escape, it has no quote or line break either.
func (d *dialect) isBare(s []byte) bool {
	if len(s) == 0 || startsFormula[s[0]] {
		return false
	}
	if len(s) > 32 {
		return bytes.IndexByte(s, '\\') < 0 && bytes.IndexByte(s, d.delimiter[0]) < 0
	}
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	delimiters := ones * uint64(d.delimiter[0])
	for ; len(s) >= 8; s = s[8:] {
		w := binary.LittleEndian.Uint64(s)
		if a, b := w^delimiters, w^ones*'\\'; ((a-ones)&^a|(b-ones)&^b)&tops != 0 {
			return false
		}
	}
	for _, c := range s {
		if c == '\\' || c == d.delimiter[0] {
			return false
		}
	}
	return true
}

// appendText appends text as a cell that a spreadsheet will not run. Empty text
// is quoted, which tells it from null.
func (d *dialect) appendText(dst, text []byte) []byte {
	if len(text) == 0 {
		return append(dst, `""`...)
	}
	if d.escapeFormulas && startsFormula[text[0]] && !column.IsNumber(text) {
		return appendQuoted(append(dst, `"'`...), text)
	}
	return d.appendCell(dst, text)
}

// appendCell appends text, in quotes if it needs them.
func (d *dialect) appendCell(dst, text []byte) []byte {
	for _, c := range text {
		if d.needsQuotes[c] {
			return appendQuoted(append(dst, '"'), text)
		}
	}
	return append(dst, text...)
}

var copies = func() (n [256]uint8) {
	for c := range n {
		n[c] = 1
	}
	n['"'] = 2
	return n
}()

// appendQuoted appends text with each quote doubled, and a closing quote. JSON
// has so many quotes that the quickest way is not to branch on them: it writes
// one after every byte, and lets the next byte overwrite it.
func appendQuoted(dst, text []byte) []byte {
	n := len(dst)
	dst = slices.Grow(dst, 2*len(text)+1)
	dst = dst[:cap(dst)]
	for _, c := range text {
		binary.LittleEndian.PutUint16(dst[n:n+2], '"'<<8|uint16(c))
		n += int(copies[c])
	}
	return append(dst[:n], '"')
}
