package kafka

import (
	"context"
	"fmt"
	"io"
	"math"
	"sort"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/batch"
	"kayak/internal/state"
)

// Claim is a partition for as long as one session owns it. One goroutine reads
// from it, and one at a time commits.
type Claim struct {
	Partition
	// Mark is where reading starts. Unsaved says that the group does not have it yet.
	Mark    state.Mark
	Unsaved bool
	// Gaps are the records that were gone before the claim began.
	Gaps []state.Gap
	// Err says that the mark cannot be read, so the partition must be left alone.
	Err error

	session  *session
	reading  <-chan struct{}
	fetched  chan []*kgo.Record
	holes    chan hole
	released chan struct{}
	pending  []*kgo.Record
	taken    []*kgo.Record // those of the last batch

	next, end atomic.Int64
	idle      atomic.Bool // Next waits for records
}

func newClaim(s *session, p Partition) *Claim {
	return &Claim{Partition: p, session: s, fetched: make(chan []*kgo.Record), holes: make(chan hole, 1), released: make(chan struct{})}
}

// confine moves the mark to the offsets that the partition has.
func (c *Claim) confine(start, end int64) {
	gap := state.Gap{Time: time.Now().UTC(), Source: c.String()}
	switch at := c.Mark.Offset; {
	case c.Err != nil:
		return
	case at < start:
		gap.Records = start - at
		gap.Reason = fmt.Sprintf("offsets %d to %d were deleted, as by retention, before they were known to have landed", at, start-1)
		c.Mark.Offset = start
	case max(at, c.Mark.Intent.End) > end:
		gap.Reason = fmt.Sprintf("the partition now ends at offset %d, before the group's %d: the cluster has lost records, and any that took their offsets are passed over", end, max(at, c.Mark.Intent.End))
		c.Mark.Offset, c.Mark.Intent.End = min(at, end), min(c.Mark.Intent.End, end)
	default:
		return
	}
	c.Gaps, c.Unsaved = append(c.Gaps, gap), true
}

// Offset returns that of the first record which Next has not returned or passed over.
func (c *Claim) Offset() int64 { return c.next.Load() }

func (c *Claim) lag() int64 { return max(0, c.end.Load()-c.next.Load()) }

// Next returns the next batch, which may have no rows, or nil if there is none
// by the time that due fires. No batch reaches across the end of the mark's
// intent. Its Record is good until the next call. The error is io.EOF once there will be no more.
func (c *Claim) Next(ctx context.Context, due <-chan time.Time) (*batch.Batch, error) {
	defer c.idle.Store(false)
	for _, r := range c.taken {
		r.Recycle()
	}
	c.taken = nil
	for {
		at := c.next.Load()
		limit, limited := c.limit(at)
		if limited && at >= limit {
			return nil, io.EOF
		}
		c.pending = c.pending[sort.Search(len(c.pending), func(i int) bool { return c.pending[i].Offset >= at }):]
		if len(c.pending) > 0 {
			return c.take(limit), nil
		}
		c.pending = nil
		c.idle.Store(true)
		select {
		case c.pending = <-c.fetched:
		case h := <-c.holes:
			if h.from == at && h.to > at {
				c.next.Store(min(h.to, limit))
				return batch.New(c.String()), nil
			}
		case <-due:
			return nil, nil
		case <-c.reading:
			return nil, io.EOF
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// limit returns the offset that a batch from at may not reach, and whether
// reading ends there.
func (c *Claim) limit(at int64) (int64, bool) {
	switch {
	case at < c.Mark.Intent.End:
		return c.Mark.Intent.End, false
	case c.session.Once:
		return c.session.last[c.Partition], true
	}
	return math.MaxInt64, false
}

// take makes a batch of the first pending records.
func (c *Claim) take(limit int64) *batch.Batch {
	first := c.pending[0].Offset
	n, size := 0, 0
	for ; n < len(c.pending) && size < batch.Size && c.pending[n].Offset < limit && c.pending[n].Offset-first <= math.MaxUint32; n++ {
		size += len(c.pending[n].Value) + 1
	}
	c.taken = c.pending[:n]
	if c.pending = c.pending[n:]; len(c.pending) > 0 {
		c.next.Store(min(c.pending[0].Offset, limit))
	} else {
		c.next.Store(c.taken[n-1].Offset + 1)
	}
	return decode(c.Partition, first, c.taken)
}

// Commit makes mark the group's. It fails if the partition may be another's by
// now, and then nothing that it would have allowed may be published.
func (c *Claim) Commit(ctx context.Context, mark state.Mark) error {
	return c.session.commit(ctx, c.Partition, mark)
}

// Release says that Next will not be called again.
func (c *Claim) Release() { close(c.released) }
