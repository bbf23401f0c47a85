package csv

import (
	"math/bits"
	"slices"
	"strings"

	"kayak/internal/column"
	"kayak/internal/word"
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

var startsFormula = [256]bool{'=': true, '+': true, '-': true, '@': true, '\t': true, '\r': true, '\n': true}

// isFormula reports whether a spreadsheet might run text. The dash that logs
// write for no value is none.
func isFormula(text []byte) bool {
	return startsFormula[text[0]] && string(text) != "-" && !column.IsNumber(text)
}

// isBare reports whether text is sure to be its own cell. It may look at bytes
// in text's capacity, but takes no notice of them.
func (d *dialect) isBare(text []byte) bool {
	if len(text) == 0 || startsFormula[text[0]] || text[0] == ' ' || cap(text)-len(text) < 8 {
		return false
	}
	delimiters := word.Low * uint64(d.delimiter[0])
	for i := 0; i < len(text); i += 8 {
		w := word.At(text, i)
		// Flipping bit 1 moves the quote to 0x20, just above the line breaks.
		a, b := w^delimiters, w^word.Low*0x02
		if m := ((a-word.Low)&^a | (b-word.Low*0x21)&^b) & word.High; m != 0 {
			return i+bits.TrailingZeros64(m)/8 >= len(text)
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
	if d.escapeFormulas && isFormula(text) {
		return appendQuoted(append(dst, `"'`...), text)
	}
	return d.appendCell(dst, text)
}

// appendCell appends text, in quotes if it needs them. A first space does, since
// readers skip a line that has only those.
func (d *dialect) appendCell(dst, text []byte) []byte {
	if text[0] <= ' ' || slices.ContainsFunc(text, func(c byte) bool { return d.needsQuotes[c] }) {
		return appendQuoted(append(dst, '"'), text)
	}
	return append(dst, text...)
}

// appendQuoted appends text with each quote doubled, and a closing quote.
func appendQuoted(dst, text []byte) []byte {
	return append(word.AppendDoubled(dst, text, '"'), '"')
}
