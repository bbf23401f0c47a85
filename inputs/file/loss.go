package file

import (
	"context"
	"strings"
	"time"

	"kayak/inputs/decode"
	"kayak/internal/batch"
	"kayak/internal/state"
)

// loss is how a file went, until it is known what that cost.
type loss struct {
	reason string
	blind  bool // more may have been written to it unseen
}

func (t *tracker) lose(e *entry, now time.Time, reason string) {
	t.release(e)
	e.FileCursor = e.cursor()
	e.Gone, e.device, e.adrift = now.UnixNano(), 0, false
	e.await(nil)
	t.count(e)
	t.lost[e] = loss{reason, t.blind}
}

func (t *tracker) isUnsettled(e *entry) bool {
	_, is := t.lost[e]
	return is
}

// gap returns the report of e's loss, if it calls for one.
func (l loss) gap(e *entry, now time.Time) (state.Gap, bool) {
	gap := state.Gap{Time: now, Source: e.Path, Reason: l.reason + " before it was read to its end", Bytes: e.Unread}
	if e.glob == nil || e.Refused && e.isNew() {
		return gap, false
	}
	// Without a fingerprint, no copy of it can be known for one.
	if e.Unread > 0 && (e.Content.Length > 0 || e.problem != nil) {
		return gap, true
	}
	gap.Bytes, gap.Reason = 0, l.reason+" while kayak was not reading: any rows added since it last did are lost, unless a rotation kept them"
	return gap, e.Unread > 0 || l.blind && !e.Rotated && !e.Packed
}

// settleLosses reports the files that are gone, once no other may take their place.
func (t *tail) settleLosses(ctx context.Context, now time.Time) error {
	if len(t.lost) == 0 || t.mayFindHeirs() {
		return nil
	}
	for _, e := range t.sorted() {
		l, isLost := t.lost[e]
		if !isLost || e.awaitedBy > 0 {
			continue
		}
		delete(t.lost, e)
		if gap, ok := l.gap(e, now); ok {
			t.gaps = append(t.gaps, gap)
		}
		t.touch(e)
		if e.glob != nil && e.HasPending() {
			if err := t.flushPending(ctx, e); err != nil {
				return err
			}
		}
	}
	return nil
}

// flushPending lands what the cursor of a file that is gone still holds.
func (t *tail) flushPending(ctx context.Context, e *entry) error {
	b := batch.New(e.Path)
	if next, _, err := e.glob.decoder.Next(b, strings.NewReader(""), e.Progress, decode.Final); err == nil {
		e.Progress = next
	}
	return t.send(ctx, b)
}
