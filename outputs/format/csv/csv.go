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
	// extra is the index of the key that stands for whatever has no column. If
	// it has no name, a row that needs it is a misfit.
	extra int
}

// Encode writes rows to w, and returns the columns for the next part.
func Encode(ctx context.Context, w io.Writer, enc state.Encoding, rows chunk.Part, inferred json.RawMessage) (json.RawMessage, error) {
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
	if rows.Size() == 0 && len(s.Row.Fields) == 0 {
		enc.HasHeader = false // there is nothing to name
	}
	err = s.Fit(ctx, w, rows, func(w io.Writer, row *shape.Field) error {
		t := table{keys: row.Keys(), names: row.Names(), extra: row.ExtraIndex()}
		if t.extra == jsonrow.NoIndex {
			t.keys, t.extra = append(t.keys, ""), len(t.keys)
		}
		return t.write(ctx, w, enc, rows)
	})
	if err != nil {
		return nil, err
	}
	return s.Save()
}

func (t *table) write(ctx context.Context, w io.Writer, enc state.Encoding, rows chunk.Part) error {
	d := newDialect(cmp.Or(enc.Delimiter, ","), enc.EscapeFormulas)
	layout := stream.Layout{
		ChunkSize:    min(stream.ChunkSize, maxChunkCells/int64(len(t.keys))),
		NewConverter: func() stream.Converter { return newConverter(t, d).appendRows },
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
