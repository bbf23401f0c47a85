package shape

import (
	"context"
	"io"

	"kayak/outputs/format/chunk"
)

const chunkSize = 256 << 10

// infer widens the shape to hold a range of a part's rows, on all cores, with
// the same result as reading them in order.
func (s *Shape) infer(ctx context.Context, rows *io.SectionReader, r chunk.Range) error {
	if r.From >= r.To {
		return ctx.Err()
	}
	count, start := r.Count(chunkSize), s.clone()
	return chunk.InOrder(ctx, count, chunk.Workers(), func() chunk.Worker {
		return &scout{shape: s, copied: start.clone(), all: r, count: count, reader: chunk.Reader{Part: rows}}
	})
}

// Widened widens the shape to hold every row, and returns the row that their
// file is laid out by.
func (s *Shape) Widened(ctx context.Context, rows *io.SectionReader) (*Field, error) {
	err := s.infer(ctx, rows, chunk.Range{To: rows.Size()})
	return s.layout(), err
}

func (s *Shape) clone() *Shape {
	c := *s
	c.Row = s.Row.clone()
	return &c
}

// A scout tries rows on its own copy of the shape. Nearly all chunks fit. One
// that does not is read again, from that row on, into the shape itself.
type scout struct {
	shape, copied *Shape
	all           chunk.Range
	count         int
	reader        chunk.Reader
	unfit         []byte
}

func (w *scout) Work(_ context.Context, n int) error {
	rows, _, err := w.reader.Read(w.all.Piece(n, w.count))
	i := 0
	for changes := w.copied.changes; i < len(rows); {
		next := w.copied.widenRow(rows, i)
		if w.copied.changes != changes {
			break
		}
		i = next
	}
	w.unfit = rows[i:]
	return err
}

func (w *scout) Emit() error {
	for i := 0; i < len(w.unfit); {
		i = w.shape.widenRow(w.unfit, i)
	}
	if len(w.unfit) > 0 {
		w.copied = w.shape.clone()
	}
	return nil
}
