package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"

	"kayak/internal/jsonrow"
	"kayak/internal/word"
)

// delimiter splits csv by RFC 4180. A quote is special only at the start of a
// cell, as in a spreadsheet. encoding/csv would not do: it changes line endings
// inside cells, and a stray quote costs it all the rows up to the next one.
//
// A delimiter may end in a space, which then need not be there.
type delimiter []byte

// mark returns the delimiter without that space.
func (d delimiter) mark() []byte {
	if n := len(d) - 1; n > 0 && d[n] == ' ' {
		return d[:n]
	}
	return d
}

// length returns that of the delimiter which data starts with, or 0.
func (d delimiter) length(data []byte) int {
	switch {
	case len(data) == 0 || data[0] != d[0]:
		return 0
	case len(d) == 1 || bytes.HasPrefix(data, d):
		return len(d)
	case bytes.HasPrefix(data, d.mark()):
		return len(d) - 1
	}
	return 0
}

var errQuote = errors.New("a quoted cell must end in a quote before the delimiter, with each quote inside it doubled")

// wholeRecords returns the length of the records that end in data.
func (d delimiter) wholeRecords(data []byte, final bool) int {
	if final {
		return len(data)
	}
	whole := d.lateStart(data)
	for i := whole; ; {
		// Up to the next quote, every newline ends a record.
		plain, _, quoted := bytes.Cut(data[i:], []byte(`"`))
		if bytes.IndexByte(plain, '\n') >= 0 { // which is far quicker than looking backwards
			whole = i + bytes.LastIndexByte(plain, '\n') + 1
		}
		if i += len(plain); !quoted {
			return whole
		}
		if i != whole && !bytes.HasSuffix(plain, d) && !bytes.HasSuffix(plain, d.mark()) {
			i++
			continue
		}
		n, err := d.quotedEnd(data[i:], false)
		if err != nil {
			if n = bytes.IndexByte(data[whole:], '\n') + 1; n > 0 {
				whole += n
				i = whole
				continue
			}
		}
		if n == 0 {
			return whole
		}
		i += n
	}
}

// lateStart returns the start of data's last whole line if a record is sure to
// start there, and otherwise 0. One is if no good cell could run on into that
// line, since a bad record is its first line alone.
func (d delimiter) lateStart(data []byte) int {
	before := bytes.LastIndexByte(data[:max(0, bytes.LastIndexByte(data, '\n'))], '\n')
	if before < 0 {
		return 0
	}
	if _, err := d.quotedEnd(data[before:], false); err == nil {
		return 0
	}
	return before + 1
}

// quotedEnd returns the length of the quoted cell that data starts with, or 0
// if that depends on what comes after data. It takes any first byte for the quote.
func (d delimiter) quotedEnd(data []byte, final bool) (int, error) {
	end, closed := closingQuote(data)
	if closed && d.length(data[end:]) > 0 {
		return end, nil
	}
	switch after := bytes.TrimLeft(data[end:], "\r"); {
	case closed && (len(after) > 0 && after[0] == '\n' || len(after) == 0 && final):
		return end, nil
	case !final && bytes.HasPrefix(d, after):
		return 0, nil
	}
	return 0, errQuote
}

// closingQuote returns the index of the first byte that is no quote and has an
// even number of them before it, or else the end of data. The first counts as one.
func closingQuote(data []byte) (i int, closed bool) {
	odd := uint64(1)
	for i = 1; i+8 <= len(data); i += 8 {
		quotes := word.Equal(word.At(data, i), '"')
		counts := word.Counts(quotes + odd)
		if outside := word.Low &^ (counts | quotes); outside != 0 {
			return i + bits.TrailingZeros64(outside)/8, true
		}
		odd = counts >> 56 & 1
	}
	for ; i < len(data) && (odd == 1 || data[i] == '"'); i++ {
		if data[i] == '"' {
			odd ^= 1
		}
	}
	return i, odd == 0
}

// record appends the cells of the first record of data, and returns its length
// with the newline, or 0 if it may go on. A bad record is its first line alone.
func (d delimiter) record(cells [][]byte, data []byte, final bool) (_ [][]byte, n int, err error) {
	lineEnd := -1
	for i := 0; ; i += d.length(data[i:]) {
		quoted := i < len(data) && data[i] == '"'
		if quoted {
			if n, err = d.quotedEnd(data[i:], final); err != nil {
				return cells, min(endOfLine(data, 0)+1, len(data)), err
			} else if n == 0 {
				return cells, 0, nil
			}
			cells = append(cells, strip(data[i:i+n]))
			i += n
		}
		if lineEnd < i {
			if lineEnd = endOfLine(data, i); lineEnd == len(data) && !final {
				return cells, 0, nil
			}
		}
		if quoted && d.length(data[i:lineEnd]) > 0 {
			continue
		}
		n = bytes.Index(data[i:lineEnd], d.mark())
		if n < 0 {
			if !quoted {
				cells = append(cells, trimCR(data[i:lineEnd]))
			}
			return cells, min(lineEnd+1, len(data)), nil
		}
		if !quoted {
			cells = append(cells, data[i:i+n])
		}
		i += n
	}
}

func endOfLine(data []byte, i int) int {
	if n := bytes.IndexByte(data[i:], '\n'); n >= 0 {
		return i + n
	}
	return len(data)
}

// strip takes the quotes off a quoted cell, unless it has more inside. So a
// cell that starts with a quote still needs unquote.
func strip(cell []byte) []byte {
	if inside := cell[1 : len(cell)-1]; bytes.IndexByte(inside, '"') < 0 {
		return inside
	}
	return cell
}

func isQuoted(cell []byte) bool { return len(cell) > 0 && cell[0] == '"' }

// unquote returns the text of a cell.
func unquote(cell []byte) []byte {
	if !isQuoted(cell) {
		return cell
	}
	return bytes.ReplaceAll(cell[1:len(cell)-1], []byte(`""`), []byte(`"`))
}

// appendString appends the text of a cell as a JSON string. Most quoted cells
// are that already, once the first quote of each pair is a backslash.
func appendString(dst, cell []byte) []byte {
	if !isQuoted(cell) {
		return jsonrow.AppendString(dst, cell)
	}
	start, inside := len(dst)+1, cell[1:len(cell)-1]
	out := append(append(append(dst, '"'), inside...), "        "...)
	var odd uint64
	for i := start; i < start+len(inside); i += 8 {
		w := word.At(out, i)
		if !jsonrow.NeedsOnlyQuotesEscaped(w) {
			return jsonrow.AppendString(dst, unquote(cell))
		}
		quotes := word.Equal(w, '"')
		counts := word.Counts(quotes + odd)
		binary.LittleEndian.PutUint64(out[i:], w^(quotes&counts)*('"'^'\\'))
		odd = counts >> 56 & 1
	}
	return append(out[:start+len(inside)], '"')
}

// isEmpty reports whether a record is a blank line, or an empty row of a sheet.
func (d delimiter) isEmpty(record []byte) bool {
	for d.length(record) > 0 {
		record = record[d.length(record):]
	}
	return isBlank(record)
}
