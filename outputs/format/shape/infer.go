package shape

import (
	"context"

	"kayak/outputs/format/chunk"
)

const chunkSize = 256 << 10

// infer widens the shape to hold a range of a part's rows, on all cores, with
// the same result as reading them in order.
func (s *Shape) infer(ctx context.Context, rows chunk.Part, r chunk.Range) error {
	if r.Len() == 0 {
		return ctx.Err()
	}
	start := s.clone()
	return chunk.InOrder(ctx, chunk.Every(chunkSize, rows, r), chunk.Workers(), func() chunk.Worker {
		return &scout{shape: s, copied: start.clone(), reader: chunk.Reader{Part: rows}}
	})
}

// Widened widens the shape to hold every row, and returns the row that their
// file is laid out by.
func (s *Shape) Widened(ctx context.Context, rows chunk.Part) (*Field, error) {
	err := s.infer(ctx, rows, chunk.Range{To: chunk.End})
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
	reader        chunk.Reader
	unfit         []byte
}

func (w *scout) Work(_ context.Context, c chunk.Chunk) error {
	rows, err := w.reader.Read(c.Range)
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
