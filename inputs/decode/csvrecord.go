package decode

import (
	"bytes"
	"errors"
)

// delimiter splits csv by RFC 4180. A quote is special only at the start of a
// cell, as in a spreadsheet. encoding/csv would not do: it changes line endings
// inside cells, and a stray quote costs it all the rows up to the next one.
type delimiter []byte

var errQuote = errors.New("a quoted cell must end in a quote before the delimiter, with each quote inside it doubled")

// wholeRecords returns the length of the records that end in data.
func (d delimiter) wholeRecords(data []byte, final bool) int {
	if final {
		return len(data)
	}
	whole, i := 0, 0
	for {
		// Up to the next quote, every newline ends a record.
		plain, _, quoted := bytes.Cut(data[i:], []byte(`"`))
		if last := bytes.LastIndexByte(plain, '\n'); last >= 0 {
			whole = i + last + 1
		}
		if i += len(plain); !quoted {
			return whole
		}
		if i != whole && !bytes.HasSuffix(plain, d) {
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

// quotedEnd returns the length of the quoted cell that data starts with, or 0
// if that depends on what comes after data.
func (d delimiter) quotedEnd(data []byte, final bool) (int, error) {
	for i := 1; ; i++ {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			if final {
				return 0, errQuote
			}
			return 0, nil
		}
		i += n + 1
		if i < len(data) && data[i] == '"' {
			continue
		}
		switch after := bytes.TrimLeft(data[i:], "\r"); {
		case bytes.HasPrefix(data[i:], d), len(after) > 0 && after[0] == '\n', len(after) == 0 && final:
			return i, nil
		case !final && bytes.HasPrefix(d, after):
			return 0, nil
		}
		return 0, errQuote
	}
}

// record appends the cells of the first record of data, and returns its length
// with the newline, or 0 if it may go on. A bad record is its first line alone.
func (d delimiter) record(cells [][]byte, data []byte, final bool) (_ [][]byte, n int, err error) {
	lineEnd := -1
	for i := 0; ; i += len(d) {
		quoted := i < len(data) && data[i] == '"'
		if quoted {
			if n, err = d.quotedEnd(data[i:], final); err != nil {
				return cells, min(endOfLine(data, 0)+1, len(data)), err
			} else if n == 0 {
				return cells, 0, nil
			}
			cells = append(cells, unquote(data[i+1:i+n-1]))
			i += n
		}
		if lineEnd < i {
			if lineEnd = endOfLine(data, i); lineEnd == len(data) && !final {
				return cells, 0, nil
			}
		}
		n = bytes.Index(data[i:lineEnd], d)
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

func unquote(cell []byte) []byte {
	if bytes.IndexByte(cell, '"') < 0 {
		return cell
	}
	return bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
}

// isEmpty reports whether a record is a blank line, or an empty row of a sheet.
func (d delimiter) isEmpty(record []byte) bool {
	for bytes.HasPrefix(record, d) {
		record = record[len(d):]
	}
	return isBlank(record)
}
