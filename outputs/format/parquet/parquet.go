// Package parquet writes a part as a Parquet file.
//
// It shreds JSON straight into the pages of each column, a row group to a core.
// From parquet-go it takes the metadata and the level encodings.
package parquet

import (
	"context"
	"encoding/json"
	"errors"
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
	maxHeldBytes  = 64 << 20  // of row groups that wait for their schema to be certain
	sampleBytes   = 1 << 20   // of rows from which the schema is guessed
)

var (
	errMisfit   = errors.New("a row does not fit the columns")
	errHeldFull = errors.New("too many row groups are held")
)

// Encode writes rows to w, and returns the columns for the next part.
func Encode(ctx context.Context, w io.Writer, enc state.Encoding, rows *io.SectionReader, inferred json.RawMessage) (json.RawMessage, error) {
	codec, err := findCodec(enc.Compression)
	if err != nil {
		return nil, err
	}
	p := newPart(rows, codec)
	if len(enc.Columns) > 0 {
		return inferred, p.write(ctx, w, declaredSchema(enc.Columns), nil)
	}

	s, err := shape.Load(inferred, true)
	if err != nil {
		return nil, err
	}
	held, err := p.infer(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := p.write(ctx, w, inferredSchema(s.Columns()), held); err != nil {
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

// infer widens s to hold every row, and returns any leading row groups that it
// has built on the way.
//
// A schema must be certain before a byte is written, but a pass just for that
// is mostly wasted: the first rows and the earlier parts show it already. So
// infer builds row groups on that guess, and holds them in memory. Only the
// rows that it does not get through in this way are read twice.
func (p *part) infer(ctx context.Context, s *shape.Shape) (held []*rowGroup, err error) {
	sample := chunk.Range{To: min(sampleBytes, p.all.To)}
	if err := s.Infer(ctx, p.rows, sample); err != nil {
		return nil, err
	}
	rest := chunk.Range{From: sample.To, To: p.all.To}

	// The extra column would take in keys that deserve columns of their own.
	if guess := inferredSchema(s.Columns()); guess.extra < 0 {
		size := 0
		err := p.build(ctx, guess, 0, func(g *rowGroup) error {
			held = append(held, g)
			if size += g.size; size+p.workers*g.size > maxHeldBytes && len(held)+p.workers < p.groups {
				return errHeldFull
			}
			return nil
		})
		if !errors.Is(err, errMisfit) && !errors.Is(err, errHeldFull) {
			return held, err
		}
		rest.From = p.all.Piece(len(held), p.groups).From
	}

	changes := s.Changes
	if err := s.Infer(ctx, p.rows, rest); err != nil || s.Changes != changes {
		return nil, err
	}
	return held, nil
}

// write writes the file, of which the held row groups are built already.
func (p *part) write(ctx context.Context, w io.Writer, s *schema, held []*rowGroup) error {
	f := newFile(w)
	for i, g := range held {
		if err := f.add(g); err != nil {
			return err
		}
		held[i] = nil
	}
	if err := p.build(ctx, s, len(held), f.add); err != nil {
		return err
	}
	return f.finish(s)
}

// build builds the row groups from the given one on, and emits them in order.
func (p *part) build(ctx context.Context, s *schema, first int, emit func(*rowGroup) error) error {
	return chunk.InOrder(ctx, p.groups-first, p.workers, func() chunk.Worker {
		return &builder{part: p, first: first, emit: emit, shredder: newShredder(s, p.codec), reader: chunk.Reader{Part: p.rows}}
	})
}

// readBytes is how much of a row group is read at once, to stay in a core's cache.
const readBytes = 128 << 10

type builder struct {
	*part
	first    int
	emit     func(*rowGroup) error
	shredder *shredder
	reader   chunk.Reader
	built    *rowGroup
}

func (b *builder) Work(ctx context.Context, i int) (err error) {
	group := b.all.Piece(b.first+i, b.groups)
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
	return b.emit(built)
}
