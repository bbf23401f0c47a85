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
	maxWorkers     = 8
	maxBusyColumns = 800       // of all workers, unless there are only two
	maxGroupBytes  = 32 << 20  // of rows in one row group
	maxBusyBytes   = 128 << 20 // of rows in all the row groups being built
	minGroupBytes  = 4 << 20   // below which a group is not cut to share the work
)

// Encode writes rows to w, and returns the columns for the next part.
func Encode(ctx context.Context, w io.Writer, enc state.Encoding, rows chunk.Part, inferred json.RawMessage) (json.RawMessage, error) {
	codec, err := findCodec(enc.Compression)
	if err != nil {
		return nil, err
	}
	if len(enc.Columns) > 0 {
		return inferred, write(ctx, w, rows, declaredSchema(enc.Columns), codec)
	}

	s, err := shape.Load(inferred, true)
	if err != nil {
		return nil, err
	}
	err = s.Fit(ctx, w, rows, func(w io.Writer, row *shape.Field) error {
		return write(ctx, w, rows, inferredSchema(row), codec)
	})
	if err != nil {
		return nil, err
	}
	return s.Save()
}

func write(ctx context.Context, w io.Writer, rows chunk.Part, s *schema, codec codec) error {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers, max(2, maxBusyColumns/len(s.leaves)))
	f := newFile(w)
	err := chunk.InOrder(ctx, rowGroups(rows, workers), workers, func() chunk.Worker {
		return &builder{file: f, shredder: newShredder(s, codec), reader: chunk.Reader{Part: rows}}
	})
	if err != nil {
		return err
	}
	return f.finish(s)
}

// rowGroups cuts rows in rounds, each with a row group for every worker. They
// share what is left for the last round too, so that they end together.
func rowGroups(rows chunk.Part, workers int) chunk.Cut {
	rounds := chunk.Every(min(int64(workers)*maxGroupBytes, maxBusyBytes), rows, chunk.Range{To: chunk.End})
	return func(ctx context.Context, i int) (chunk.Chunk, bool, error) {
		round, _, err := rounds(ctx, i/workers)
		groups := min(int64(workers), max(1, round.Len()/minGroupBytes))
		group := round.Step(i%workers, round.Len()/groups+1)
		return chunk.Chunk{Range: group}, group.Len() > 0, err
	}
}

// readBytes is how much of a row group is read at once, to stay in a core's cache.
const readBytes = 128 << 10

type builder struct {
	file     *file
	shredder *shredder
	reader   chunk.Reader
	built    *rowGroup
}

func (b *builder) Work(ctx context.Context, group chunk.Chunk) (err error) {
	for from := group.From; from < group.To; from += readBytes {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows, err := b.reader.Read(chunk.Range{From: from, To: min(from+readBytes, group.To)})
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
