// Package csv writes a part as RFC 4180 has it.
package csv

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"kayak/internal/column"
	"kayak/internal/jsonrow"
	"kayak/internal/state"
	"kayak/outputs/format/chunk"
	"kayak/outputs/format/shape"
	"kayak/outputs/format/stream"
)

// maxChunkCells bounds a chunk's text, since the shortest row still takes a
// delimiter for each column.
const maxChunkCells = 32 << 20

// table is the columns of a file.
type table struct {
	keys, names []string
	types       []column.Type // of declared columns
	extra       int           // the index of the column of what has no other
}

// Encode writes rows to w, and returns the columns for the next part.
func Encode(ctx context.Context, w io.Writer, enc state.Encoding, rows *io.SectionReader, inferred json.RawMessage) (json.RawMessage, error) {
	if len(enc.Columns) > 0 {
		t := table{keys: column.Names(enc.Columns), names: column.Names(enc.Columns), extra: jsonrow.NoIndex}
		for _, c := range enc.Columns {
			t.types = append(t.types, c.Type)
		}
		return inferred, t.write(ctx, w, enc, rows)
	}

	s, err := shape.Load(inferred, false)
	if err != nil {
		return nil, err
	}
	if err := s.Infer(ctx, rows, chunk.Range{To: rows.Size()}); err != nil {
		return nil, err
	}
	if rows.Size() == 0 && len(s.Row.Fields) == 0 {
		enc.HasHeader = false // there is nothing to name
	}
	row := s.Columns()
	t := table{keys: row.Keys(), names: row.Names(), extra: row.ExtraIndex()}
	if err := t.write(ctx, w, enc, rows); err != nil {
		return nil, err
	}
	return s.Save()
}

func (t *table) write(ctx context.Context, w io.Writer, enc state.Encoding, rows *io.SectionReader) error {
	d := newDialect(cmp.Or(enc.Delimiter, ","), enc.EscapeFormulas)
	layout := stream.Layout{
		ChunkSize: min(stream.ChunkSize, maxChunkCells/len(t.keys)),
		NewConverter: func() stream.Converter {
			c := &converter{table: t, dialect: d, fields: jsonrow.NewFields(t.keys, t.extra)}
			return c.appendRows
		},
	}
	if enc.HasHeader {
		for i, name := range t.names {
			if i > 0 {
				layout.Head = append(layout.Head, d.delimiter...)
			}
			layout.Head = d.appendText(layout.Head, []byte(name))
		}
		layout.Head = append(layout.Head, "\r\n"...)
	}
	return stream.Write(ctx, w, enc.Compression, rows, layout)
}

type converter struct {
	*table
	*dialect
	fields  *jsonrow.Fields
	scratch []byte
}

func (c *converter) appendRows(dst, rows []byte, _ bool) []byte {
	for i := 0; i < len(rows); {
		i = jsonrow.SkipSpace(rows, c.fields.Pick(rows, i)) + 1
		start := len(dst)
		for n := range c.keys {
			if n > 0 {
				dst = c.appendDelimiter(dst)
			}
			switch value := c.fields.Value(n); {
			case len(value) == 0:
			case n == c.extra:
				dst = c.appendCell(dst, value)
			case value[0] == 'n':
			case c.types != nil && c.types[n].Kind != column.String:
				dst = c.appendDeclared(dst, c.types[n], value)
			default:
				dst = c.appendValue(dst, value)
			}
		}
		if len(dst) == start {
			dst = append(dst, `""`...) // readers skip a blank line
		}
		dst = append(dst, "\r\n"...)
	}
	return dst
}

// appendValue appends a string as its text, and anything else as its JSON.
func (c *converter) appendValue(dst, value []byte) []byte {
	switch value[0] {
	case '"':
		if text := value[1 : len(value)-1]; c.isBare(text) {
			return append(dst, text...)
		}
		c.scratch = jsonrow.AppendText(c.scratch[:0], value)
		return c.appendText(dst, c.scratch)
	case '{', '[':
		return c.appendCell(dst, value)
	}
	if c.inLiterals {
		return c.appendCell(dst, value)
	}
	return append(dst, value...)
}

func (c *converter) appendDeclared(dst []byte, t column.Type, value []byte) []byte {
	v, err := t.FromJSON(value)
	switch {
	case t.Kind == column.JSON:
		return c.appendCell(dst, value)
	case err != nil: // the row was not screened
		return c.appendValue(dst, value)
	case v.Null:
		return dst
	}
	c.scratch = t.Append(c.scratch[:0], v)
	return c.appendCell(dst, c.scratch)
}
