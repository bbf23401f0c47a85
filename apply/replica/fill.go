package replica

import (
	"context"
	"errors"
	"io"
	"time"

	"kayak/inputs/kafka"
	"kayak/internal/batch"
	"kayak/internal/state"
)

// emptyAfter is how long a range stays open while it has no rows, and only
// moves past records that were filtered, rejected or had no value.
const emptyAfter = time.Second

// filler cuts one partition into spans.
type filler struct {
	*Replica
	claim  *kafka.Claim
	closed chan<- *span
	open   *span
	timer  *time.Timer // closes the open span
}

// fill reads a partition until its claim ends.
func (r *Replica) fill(ctx context.Context, claim *kafka.Claim, closed chan<- *span) error {
	f := &filler{Replica: r, claim: claim, closed: closed, timer: time.NewTimer(0)}
	f.begin(claim.Mark)
	defer f.timer.Stop()
	defer func() { f.open.discard() }()
	if claim.Unsaved {
		if err := r.tell(ctx, claim.Gaps, state.Counts{}); err != nil {
			return err
		}
		if err := claim.Commit(ctx, claim.Mark); err != nil {
			return err
		}
	}
	for {
		b, err := claim.Next(ctx, f.timer.C)
		switch {
		case errors.Is(err, io.EOF) && (f.open.again || r.dropping.Load()):
			return nil
		case errors.Is(err, io.EOF):
			return f.close(ctx)
		case err == nil && b == nil:
			err = f.close(ctx)
		case err == nil:
			err = f.add(ctx, b)
		}
		if err != nil {
			return err
		}
	}
}

func (f *filler) begin(mark state.Mark) {
	f.timer.Stop()
	f.open = &span{Replica: f.Replica, claim: f.claim, mark: mark, end: mark.Offset, again: mark.HasIntent()}
}

// add takes a batch, closing spans at the rows where a trigger says to.
func (f *filler) add(ctx context.Context, b *batch.Batch) error {
	defer b.Release()
	f.Prepare(b)
	f.open.counts.Add(state.Counts{RowsIn: int64(b.Filtered), Filtered: int64(b.Filtered), BytesIn: int64(b.Shrunk)})
	for first := 0; ; {
		s, now := f.open, time.Now()
		end, full := s.fit(b, first, now)
		offset := f.claim.Offset()
		if end < len(b.Rows) {
			offset = b.Start.Offset + int64(b.Rows[end].Offset)
		}
		f.arm(end > first)
		if err := s.append(b, first, end, offset, now); err != nil {
			return err
		}
		if s.again && s.end >= s.mark.Intent.End || !s.again && (full || s.rejectedBytes >= maxRejectedBytes) {
			if err := f.close(ctx); err != nil {
				return err
			}
		}
		if first = end; first == len(b.Rows) {
			return nil
		}
	}
}

// arm sets the timer as a span gets its first records, and then its first rows.
func (f *filler) arm(rows bool) {
	switch s := f.open; {
	case s.again || s.hasRows:
	case rows && f.interval > 0:
		f.timer.Reset(f.interval)
	case rows:
		f.timer.Stop()
	case s.end == s.mark.Offset:
		f.timer.Reset(emptyAfter)
	}
}

// close hands the open span on, once the one before it is settled.
func (f *filler) close(ctx context.Context) error {
	s := f.open
	if s.end == s.mark.Offset {
		return nil
	}
	next := state.Mark{Offset: s.end, Stamp: s.mark.Stamp}
	select {
	case f.closed <- s:
	case <-ctx.Done():
		return ctx.Err()
	}
	f.begin(next)
	return nil
}
