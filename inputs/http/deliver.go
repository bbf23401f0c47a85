package http

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"kayak/inputs/http/keys"
	"kayak/internal/state"
	"kayak/schema"
)

// deliver hands the batch to the route's pipeline, and returns the count of
// its rows once they are in a checkpoint. If the pipeline stops before it has
// taken the batch, the one that comes next may have it.
func (q *request) deliver() (int, error) {
	rows := len(q.batch.Rows)
	if q.key != "" {
		sum := sha256.Sum256(q.batch.Data)
		q.record.Sum, q.batch.Advance = [8]byte(sum[:]), q.advance
	}
	for deadline := time.Now().Add(q.port.servers.timeouts.patience); ; {
		in, err := q.enter(deadline)
		if err != nil {
			return 0, err
		}
		err = q.send(in.until(deadline), in)
		in.senders.Done()
		switch {
		case q.batch == nil:
			if <-q.fate != nil {
				return 0, errUnknown
			}
			return rows, nil
		case err == nil:
			return rows, nil // a retry of a request that has landed
		case in.ctx.Err() == nil:
			return 0, err
		}
	}
}

// enter waits for a running input that takes the request, and joins its senders.
func (q *request) enter(deadline time.Time) (*input, error) {
	for {
		in, changed, err := q.tryEnter()
		if in != nil || err != nil {
			return in, err
		}
		if !changed.wait(deadline) {
			return nil, errStopped
		}
	}
}

// tryEnter looks the route up anew, since an edit may have moved it.
func (q *request) tryEnter() (*input, signal, error) {
	s := q.port.servers
	s.mu.RLock()
	defer s.mu.RUnlock()
	rt := q.port.site.Load().routes[q.route.Path]
	if rt == nil || !rt.inherits(q.route) {
		return nil, nil, errEdited
	}
	in := s.running[rt.pipeline]
	if !in.takes(rt.Path) {
		return nil, s.changed, nil
	}
	in.senders.Add(1)
	return in, nil, nil
}

// send gives the batch away, unless it fails or finds that the rows have landed before.
func (q *request) send(ctx context.Context, in *input) error {
	if q.key != "" {
		if landed, err := q.claimKey(ctx, in); landed || err != nil {
			return err
		}
	}
	if in.sink.Send(ctx, q.batch) != nil {
		if q.key != "" {
			q.journal.Release(q.record.Key)
		}
		return errBehind
	}
	q.batch = nil
	return nil
}

// claimKey makes the key this request's, or reports that its rows have landed.
// While another request holds the key, it waits for that one's fate.
func (q *request) claimKey(ctx context.Context, in *input) (landed bool, _ error) {
	q.journal = in.journal.Load()
	q.record.Key = q.journal.Key(q.route.Path, q.key)
	for {
		now := time.Now()
		q.journal.Expire(now.Add(-in.window))
		claim, err := q.journal.Claim(q.record.Key, now.Add(-schema.Seconds(q.route.IdempotencyWindowSecs)))
		switch {
		case errors.Is(err, keys.ErrFull):
			in.warnFull.Do(func() {
				in.env.Log.Warn("refusing requests with new idempotency keys until old ones expire: shorten idempotency_window_secs", "limit", keys.Limit)
			})
			return false, errKeysFull
		case err != nil:
			in.fail(err)
			return false, err
		case claim.Landed != nil && claim.Landed.Sum != q.record.Sum:
			return false, errKeyReused
		case claim.Busy == nil:
			return claim.Landed != nil, nil
		}
		select {
		case <-claim.Busy:
		case <-ctx.Done():
			return false, errBehind
		}
	}
}

// recordKey is the Advance of a batch that has a key.
func (q *request) recordKey(c *state.Cursors) {
	q.record.Time = time.Now()
	q.cursor = q.journal.Append(q.record)
	c.Keys = q.cursor
}

// settle is the Done of a batch. After a failure its key stays claimed, so that
// retries wait for the next run, whose checkpoint tells whether it landed.
func (q *request) settle(err error) {
	if q.key != "" && err == nil {
		q.journal.Commit(q.record.Key, q.cursor)
	}
	q.fate <- err
}
