package decode

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"kayak/internal/batch"
	"kayak/internal/column"
	"kayak/internal/state"
)

const (
	maxColumns = 10_000
	// sampleRecords is how many records are looked at to judge a header.
	sampleRecords = 20
)

type record struct {
	cells      [][]byte
	begin, end int
}

// cutHeader passes over all that stands above the first row, in one step, so
// that a source is still unread after a message about its settings.
func (d *Decoder) cutHeader(w *window, p *state.Progress) (int, error) {
	if p.Line > 0 {
		if isBlank(w.data) {
			return 0, nil
		}
		return 0, errors.New("its start was read in another format, so its header is lost: copy it to a new name to read it as csv")
	}
	n, sep, ok := d.preamble(w)
	split := delimiter(d.Delimiter)
	if sep != "" {
		split = delimiter(sep)
	}
	var (
		sample []record
		err    error
	)
	if ok {
		sample, err = split.sample(w, n)
	}
	switch {
	case err != nil:
		return 0, err
	case len(sample) < 2 && len(w.data) > batch.MaxRowBytes:
		if len(sample) == 0 {
			return 0, errors.New("no header is found within the limit on a row: check skip_rows and the file's quotes")
		}
	case len(sample) == 0 && w.end != Open && d.SkipRows > 0 && !ok && !isBlank(w.data):
		return 0, errors.New("skip_rows leaves nothing of it: lower that setting")
	case len(sample) == 0, len(sample) == 1 && d.HasHeader && w.end == Open:
		return 0, nil // a title cannot be told from a header without what follows
	}
	if spaced := append(slices.Clone(split), ' '); d.HasHeader && spaced.fits(w, sample) {
		sep, split = string(spaced), spaced
		sample, _ = split.sample(w, n) // it fits
	}
	if p.Delimiter = sep; d.HasHeader {
		p.Header, err = d.header(w, split, sample)
		return sample[0].end, err
	}
	for _, c := range d.Columns {
		p.Header = append(p.Header, c.Name)
	}
	if p.Header == nil {
		return 0, errors.New("header = false needs columns to name the cells")
	}
	return n, nil
}

// preamble returns the length of the lines to skip, and the delimiter if the
// first is Excel's sep= line. It reports false if w does not hold them all.
func (d *Decoder) preamble(w *window) (n int, sep string, ok bool) {
	skip := d.SkipRows
	first, _, _ := bytes.Cut(w.data, newline)
	if named, found := bytes.CutPrefix(bytes.Trim(trimCR(first), `"`), []byte("sep=")); found && utf8.RuneCount(named) == 1 {
		sep, skip = string(named), max(skip, 1)
	}
	for range skip {
		if n = endOfLine(w.data, n) + 1; n > len(w.data) {
			return 0, "", false
		}
	}
	return n, sep, true
}

// sample returns the first records from i on that are not empty.
func (d delimiter) sample(w *window, i int) (sample []record, _ error) {
	for i < len(w.data) && len(sample) < sampleRecords {
		cells, n, err := d.record(nil, w.data[i:], w.end != Open)
		if n == 0 {
			break
		}
		if err != nil && len(sample) == 0 {
			return nil, lineError(int64(countLines(w.data[:i])), "%w; if cells are not separated by %q, set delimiter", err, d)
		}
		if !d.isEmpty(w.data[i : i+n]) {
			sample = append(sample, record{cells, i, i + n})
		}
		i += n
	}
	return sample, nil
}

// fits reports whether the header, and most rows, have all of d between their cells.
// A row need have only the mark before a quoted cell.
func (d delimiter) fits(w *window, sample []record) bool {
	columns, count := len(sample[0].cells), 0
	for i, r := range sample {
		text := w.data[r.begin:r.end]
		found := bytes.Count(text, d)
		if i > 0 {
			found += bytes.Count(text, slices.Concat(d.mark(), []byte(`"`)))
		}
		if cells, _, err := d.record(nil, text, true); err == nil && len(cells) == columns && found >= columns-1 {
			count++
		} else if i == 0 {
			return false
		}
	}
	return columns > 1 && 2*count > len(sample)
}

// header returns the headings in sample[0], unless the settings seem not to
// suit the source.
func (d *Decoder) header(w *window, split delimiter, sample []record) ([]string, error) {
	text, cells := w.data[sample[0].begin:sample[0].end], sample[0].cells[:width(sample[0].cells)]
	line := int64(countLines(w.data[:sample[0].begin]))
	if !utf8.Valid(text) {
		return nil, lineError(line, "%w", errNotUTF8)
	}
	if other := otherDelimiter(w, split, sample); other != nil {
		return nil, lineError(line, "the cells seem to be separated by %q: set delimiter = %[1]q", other)
	}
	if wider := slices.DeleteFunc(slices.Clone(sample[1:]), func(r record) bool { return width(r.cells) <= len(cells) }); 2*len(wider) > len(sample)-1 {
		return nil, lineError(line, "this seems to be a title, since the rows below have more cells: set skip_rows = %d, or name every column", countLines(w.data[:wider[0].begin]))
	}
	if len(sample) > 1 && spansColumns(cells, sample[1].cells) {
		return nil, lineError(line, "this seems to be a heading over groups of columns, which the row below names: set skip_rows = %d, or name every column", countLines(w.data[:sample[1].begin]))
	}
	if len(cells) == 0 || len(cells) > maxColumns {
		return nil, lineError(line, "the header must name 1 to %d columns: check skip_rows", maxColumns)
	}
	header, seen := make([]string, len(cells)), make(map[string]bool, len(cells))
	for i, cell := range cells {
		header[i] = string(unquote(cell))
		name := columnName(header[i], i)
		if seen[name] {
			return nil, lineError(line, "the column name %q is repeated: rename one, or set header = false and skip_rows = %d, and name them all in columns", name, line+1)
		}
		seen[name] = true
	}
	for _, c := range d.Columns {
		if !seen[c.Name] {
			return nil, lineError(line, "the header lacks %q, which is in columns: correct the name, or set skip_rows if this line is not the header", c.Name)
		}
	}
	return header, nil
}

// spansColumns reports whether a row has the gaps that merged cells leave, above
// a row of nothing but words.
func spansColumns(row, below [][]byte) bool {
	isEmpty := func(cell []byte) bool { return len(cell) == 0 }
	return len(row) > 0 && !isEmpty(row[0]) && slices.ContainsFunc(row, isEmpty) &&
		!slices.ContainsFunc(below, func(cell []byte) bool { return isEmpty(cell) || column.IsNumber(cell) })
}

// otherDelimiter returns a usual delimiter that most lines have, if split finds
// only one column in the header.
func otherDelimiter(w *window, split delimiter, sample []record) delimiter {
	if len(sample[0].cells) > 1 {
		return nil
	}
	for _, other := range []delimiter{{';'}, {'\t'}, {'|'}, {','}} {
		count := 0
		for _, r := range sample {
			if cells, _, err := other.record(nil, w.data[r.begin:r.end], true); err == nil && len(cells) > 1 {
				count++
			}
		}
		if !bytes.Equal(other, split) && 2*count > len(sample) {
			return other
		}
	}
	return nil
}
