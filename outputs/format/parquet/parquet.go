// Package parquet writes a part as a Parquet file.
//
// It shreds JSON straight into the pages of each column, a row group to a core.
// From parquet-go it takes the metadata and the level encodings.
package parquet

import (
	"context"
	"encoding/json"
	"io"
	"runtime"

	"kayak/internal/state"
	"kayak/outputs/format/chunk"
	"kayak/outputs/format/shape"
)

// These sizes bound the memory of one part.
const (
	maxWorkers    = 8
	maxGroupBytes = 32 << 20  // of rows in one row group
	maxBusyBytes  = 128 << 20 // of rows in all the row groups being built
	minGroupBytes = 4 << 20   // below which a group is not cut to share the work
)

// Encode writes rows to w, and returns the columns for the next part.
func Encode(ctx context.Context, w io.Writer, enc state.Encoding, rows *io.SectionReader, inferred json.RawMessage) (json.RawMessage, error) {
	codec, err := findCodec(enc.Compression)
	if err != nil {
		return nil, err
	}
	p := newPart(rows, codec)
	if len(enc.Columns) > 0 {
		return inferred, p.write(ctx, w, declaredSchema(enc.Columns))
	}

	s, err := shape.Load(inferred, true)
	if err != nil {
		return nil, err
	}
	err = s.Fit(ctx, w, rows, func(w io.Writer, row *shape.Field) error { return p.write(ctx, w, inferredSchema(row)) })
	if err != nil {
		return nil, err
	}
	return s.Save()
}

// part is the rows to write, and how they are cut into row groups.
type part struct {
	rows            *io.SectionReader
	all             chunk.Range
	groups, workers int
	codec           codec
}

func newPart(rows *io.SectionReader, codec codec) *part {
	p := &part{rows: rows, all: chunk.Range{To: rows.Size()}, codec: codec}
	p.workers = min(runtime.GOMAXPROCS(0), maxWorkers, max(1, int(rows.Size()/minGroupBytes)))
	// Each worker gets as many groups as the others.
	p.groups = p.workers * p.all.Count(min(p.workers*maxGroupBytes, maxBusyBytes))
	return p
}

func (p *part) write(ctx context.Context, w io.Writer, s *schema) error {
	f := newFile(w)
	err := chunk.InOrder(ctx, p.groups, p.workers, func() chunk.Worker {
		return &builder{part: p, file: f, shredder: newShredder(s, p.codec), reader: chunk.Reader{Part: p.rows}}
	})
	if err != nil {
		return err
	}
	return f.finish(s)
}

// readBytes is how much of a row group is read at once, to stay in a core's cache.
const readBytes = 128 << 10

type builder struct {
	*part
	file     *file
	shredder *shredder
	reader   chunk.Reader
	built    *rowGroup
}

func (b *builder) Work(ctx context.Context, i int) (err error) {
	group := b.all.Piece(i, b.groups)
	count := group.Count(readBytes)
	for n := range count {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows, _, err := b.reader.Read(group.Piece(n, count))
		if err != nil {
			return err
		}
		if err := b.shredder.addRows(rows); err != nil {
			return err
		}
	}
	b.built, err = b.shredder.finishGroup()
	return err
}

func (b *builder) Emit() error {
	built := b.built
	b.built = nil
	return b.file.add(built)
}
