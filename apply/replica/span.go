package replica

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kayak/apply/pipeline"
	"kayak/inputs/kafka"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs/part"
)

const (
	// Encoding takes memory, so two large ranges are published at a time, or
	// sixteen small ones.
	publishingBytes = 32 << 20
	leastShare      = publishingBytes / 16
	largestShare    = publishingBytes / 2

	maxRejectedBytes = 64 << 20
)

// span is the records of one partition from its mark's offset up to end, as a
// range of each output.
type span struct {
	*Replica
	claim *kafka.Claim
	mark  state.Mark
	end   int64
	// again says that the mark is an intent, which fixes the stamp and the end.
	again bool

	outputs []*part.Range // nil until it has a row or a reject
	rejects *part.Range

	hasRows       bool
	rejectedBytes int
	counts        state.Counts
}

// stamp opens the ranges.
func (s *span) stamp(now time.Time) {
	if s.outputs != nil {
		return
	}
	if !s.again {
		s.mark.Stamp = part.NextStamp(s.mark.Stamp, now)
	}
	for _, w := range s.Outputs {
		s.outputs = append(s.outputs, w.NewRange(s.claim.String(), s.mark.Stamp))
	}
	s.rejects = s.Rejects.NewRange(s.claim.String(), s.mark.Stamp)
}

// fit returns the end of the run of b's rows, from first on, that every output
// has room for, and whether one of them is then full.
func (s *span) fit(b *batch.Batch, first int, now time.Time) (end int, full bool) {
	if end = len(b.Rows); s.again || first == end {
		return end, false
	}
	s.stamp(now)
	for _, r := range s.outputs {
		if own, ownFull := r.Fit(b, first); ownFull && own <= end {
			end, full = own, true
		}
	}
	return end, full
}

// append takes b's rows from first to end, and its rejects up to the offset.
func (s *span) append(b *batch.Batch, first, end int, offset int64, now time.Time) error {
	var rejects []batch.Reject
	for _, r := range b.Rejects {
		if s.end <= r.At.Offset && r.At.Offset < offset {
			rejects, s.rejectedBytes = append(rejects, r), s.rejectedBytes+len(r.Bytes)+len(r.Reason)
		}
	}
	s.end, s.hasRows = offset, s.hasRows || end > first
	if end == first && rejects == nil {
		return nil
	}
	share := b
	if end-first < len(b.Rows) {
		share = b.Share(first, end)
		defer share.Release()
	}
	s.stamp(now)
	s.counts.Add(state.Counts{RowsIn: int64(end - first + len(rejects)), BytesIn: int64(len(share.Data)), Rejected: int64(len(rejects))})
	for _, r := range s.outputs {
		if err := r.Append(share, now); err != nil {
			return err
		}
	}
	return pipeline.AppendRejects(s.rejects, s.RejectLimit, b.Source, rejects, now)
}

// settle is the order that exactly-once rests on: commit the intent, which
// fails if the partition may have another owner, publish, and commit the end.
func (s *span) settle(ctx context.Context) error {
	defer s.discard()
	if s.counts.Rejected > 0 {
		if err := s.RejectLimit.Wait(ctx, s.Stop); err != nil {
			return err
		}
	}
	if s.outputs != nil {
		share := min(max(s.counts.BytesIn, leastShare), largestShare)
		if err := s.publishing.Acquire(ctx, share); err != nil {
			return err
		}
		defer s.publishing.Release(share)
	}
	if s.dropping.Load() && !s.again {
		return nil // as do all later spans, so the group's offset stays before this one
	}
	if err := s.publish(ctx); err != nil {
		return err
	}
	if err := s.claim.Commit(ctx, state.Mark{Offset: s.end, Stamp: s.mark.Stamp}); err != nil {
		return err
	}
	return s.tell(ctx, nil, s.counts)
}

func (s *span) publish(ctx context.Context) error {
	if s.outputs == nil {
		return nil
	}
	intent := s.mark
	intent.Intent = state.Intent{End: s.end, Settings: s.Settings}
	if err := s.claim.Commit(ctx, intent); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, r := range s.ranges() {
		group.Go(func() error { return r.Publish(ctx) })
	}
	return group.Wait()
}

func (s *span) ranges() []*part.Range {
	if s.outputs == nil {
		return nil
	}
	return append(slices.Clone(s.outputs), s.rejects)
}

func (s *span) discard() {
	for _, r := range s.ranges() {
		r.Close()
	}
}

// tell has the pipeline's checkpoint record gaps and counts, for status.
func (r *Replica) tell(ctx context.Context, gaps []state.Gap, counts state.Counts) error {
	b := batch.New("")
	b.Gaps, b.Landed = gaps, counts
	return r.sink.Send(context.WithoutCancel(ctx), b)
}
