package decode

import (
	"bytes"
	"cmp"
	"fmt"
	"unicode/utf8"

	"kayak/internal/batch"
	"kayak/internal/column"
	"kayak/internal/jsonrow"
	"kayak/internal/state"
)

// sheet is the layout of one csv source.
type sheet struct {
	delimiter delimiter
	fields    []field
}

type field struct {
	column.Column
	key []byte // in JSON, with its colon
	// unnamed marks a column with an empty heading, whose empty cells are left out.
	unnamed bool
}

func (d *Decoder) cutCSV(b *batch.Batch, w *window, p *state.Progress) (int, error) {
	if p.Header == nil || w.first {
		p.Header = nil
		if n, err := d.cutHeader(w, p); n > 0 || err != nil || p.Header == nil {
			return n, err
		}
	}
	s := d.sheet(p)
	b.Decode = s.decode
	for count := s.batchRows(); ; count *= 2 {
		some := w.data[:firstLines(w.data, count)]
		if len(some) == len(w.data) {
			break
		}
		if n := s.delimiter.wholeRecords(some, false); n > 0 {
			return n, nil
		}
	}
	n := s.delimiter.wholeRecords(w.data, w.end == Final)
	if rest := w.data[n:]; w.end == Paused && s.parses(rest) {
		n = len(w.data)
	} else if n == 0 && len(rest) > batch.MaxRowBytes+len("\r") {
		return 0, lineError(p.Line, "a quote is not closed within the limit of %d MiB on a row: repair the file", batch.MaxRowBytes>>20)
	} else if n == 0 && w.end == Paused && bytes.Contains(rest, newline) {
		// Any number of rows may lie behind it, so this is more than a last line.
		return 0, lineError(p.Line, "a quote is not closed before the end: repair the file, or wait until it is written")
	}
	return n, nil
}

// batchRows returns how many rows suit a batch, given that each repeats the
// names of the columns.
func (s *sheet) batchRows() int {
	size := 0
	for _, f := range s.fields {
		size += len(f.key) + len("null,")
	}
	return min(maxRows, 1+batch.Size/size)
}

func (d *Decoder) sheet(p *state.Progress) *sheet {
	s := &sheet{delimiter: delimiter(cmp.Or(p.Delimiter, d.Delimiter)), fields: make([]field, len(p.Header))}
	types := make(map[string]column.Type, len(d.Columns))
	for _, c := range d.Columns {
		types[c.Name] = c.Type
	}
	for i, heading := range p.Header {
		name := columnName(heading, i)
		s.fields[i] = field{
			Name: name, Type: cmp.Or(types[name], column.Type{Kind: column.String}),
			key:     append(jsonrow.AppendString(nil, []byte(name)), ':'),
			unnamed: heading == "",
		}
	}
	return s
}

func columnName(heading string, i int) string {
	if heading == "" {
		return fmt.Sprintf("column_%d", i+1)
	}
	return heading
}

// parses reports whether data, which ends a source, is a whole record.
func (s *sheet) parses(data []byte) bool {
	cells, n, err := s.delimiter.record(nil, data, true)
	return s.delimiter.isEmpty(data) || err == nil && n == len(data) && len(cells) >= len(s.fields) && utf8.Valid(data)
}

func (s *sheet) decode(b *batch.Batch) {
	data := b.Take()
	isUTF8 := utf8.Valid(data)
	var cells [][]byte
	for at := (place{}); at.offset < len(data); {
		var (
			n   int
			err error
		)
		cells, n, err = s.delimiter.record(cells[:0], data[at.offset:], true)
		record := trimCR(bytes.TrimSuffix(data[at.offset:at.offset+n], newline))
		if !s.delimiter.isEmpty(record) {
			begin := len(b.Data)
			if err == nil && !isUTF8 && !utf8.Valid(record) {
				err = errNotUTF8
			}
			if err == nil {
				b.Data, err = s.appendRow(b.Data, cells)
			}
			endRow(b, begin, record, at, err)
		}
		at = place{at.offset + n, at.line + 1 + countLines(record)}
	}
}

func (s *sheet) appendRow(dst []byte, cells [][]byte) ([]byte, error) {
	if len(cells) < len(s.fields) || width(cells) > len(s.fields) {
		return dst, fmt.Errorf("the row has %d cells for %d columns", len(cells), len(s.fields))
	}
	separator := byte('{')
	for i := range s.fields {
		f, cell := &s.fields[i], cells[i]
		if f.unnamed && len(cell) == 0 {
			continue
		}
		dst, separator = append(append(dst, separator), f.key...), ','
		if f.Type.Kind == column.String {
			dst = appendString(dst, cell)
			continue
		}
		var err error
		if dst, err = appendTyped(dst, unquote(cell), f.Type); err != nil {
			return dst, fmt.Errorf("column %q is %s: %w", f.Name, f.Type, err)
		}
	}
	return append(dst, '}'), nil
}

func appendTyped(dst, cell []byte, t column.Type) ([]byte, error) {
	if cell = bytes.TrimSpace(cell); len(cell) == 0 {
		return append(dst, "null"...), nil
	}
	if t.Kind == column.JSON {
		return jsonrow.AppendCompact(dst, cell)
	}
	v, err := t.Parse(cell)
	switch {
	case err != nil:
		return dst, err
	case t.Kind == column.Timestamp || t.Kind == column.Date:
		return append(t.Append(append(dst, '"'), v), '"'), nil
	}
	return t.Append(dst, v), nil
}

// width counts cells up to the last that is not empty.
func width(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}
