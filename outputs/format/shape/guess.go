package shape

import (
	"context"
	"errors"
	"io"

	"kayak/outputs/format/chunk"
)

// sampleBytes is how much of each end of a part, as far as it has grown, its
// columns are guessed from.
const sampleBytes = 1 << 20

// ErrMisfit says that a row needs more or wider columns than it was given.
var ErrMisfit = errors.New("a row does not fit the columns")

// Fit widens the shape to hold every row, and has write make their file on w.
// write lays the file out by row, and returns ErrMisfit if that will not do.
//
// Columns must be certain before a file's first byte is, but a pass just for
// that is mostly wasted: the first rows and the earlier parts show them already.
// So Fit tries that guess on a draft, and starts over if it proves wrong.
func (s *Shape) Fit(ctx context.Context, w io.Writer, rows chunk.Part, write func(w io.Writer, row *Field) error) error {
	sample, whole, err := chunk.Range{To: sampleBytes}.Within(ctx, rows)
	if err != nil {
		return err
	}
	if err := s.infer(ctx, rows, sample); err != nil {
		return err
	}
	if whole {
		return write(w, s.layout())
	}
	rest := chunk.Range{From: sample.To, To: chunk.End}
	// confirm reads the rest, once, and reports a misfit if that widens the shape.
	confirm := func() error {
		unread := rest
		rest.From = rest.To
		return s.holds(ctx, rows, unread)
	}

	// The Extra column would take in keys that deserve columns of their own.
	if !s.hasExtra && len(s.Row.Fields) > 0 {
		d := newDraft(w, confirm)
		end := rows.Size() - 1 // short of the last newline, so as to wait for no more rows
		err := s.clone().holds(ctx, rows, chunk.Range{From: max(rest.From, end-sampleBytes), To: end})
		if err == nil {
			err = write(d, s.Row.clone())
		}
		if err == nil {
			return d.keep()
		}
		if !errors.Is(err, ErrMisfit) {
			return err
		}
		if err := d.Rewind(); err != nil {
			return err
		}
	}
	if err := s.infer(ctx, rows, rest); err != nil {
		return err
	}
	return write(w, s.layout())
}

// holds is infer, but returns ErrMisfit if it had to widen the shape.
func (s *Shape) holds(ctx context.Context, rows chunk.Part, r chunk.Range) error {
	before := s.changes
	if err := s.infer(ctx, rows, r); err != nil || s.changes == before {
		return err
	}
	return ErrMisfit
}
