package part

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"kayak/internal/retry"
	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/file"
)

// Publish implements outputs.Writer.
func (w *Writer) Publish(ctx context.Context) error {
	for {
		if err := w.drain(ctx, w.setFailure); err != nil {
			return err
		}
		if w.follow(ctx) {
			continue
		}
		select {
		case <-w.ready:
		case <-ctx.Done():
			return nil
		}
	}
}

// drain publishes the parts that a checkpoint allows, one at a time and oldest
// first, until none is left or ctx ends. It tells failed of each failed attempt.
func (w *Writer) drain(ctx context.Context, failed func(error)) error {
	pauses := retry.NewBackOff()
	for {
		w.mu.Lock()
		p, ok := w.backlog.next()
		ok = ok && w.publishable()
		w.mu.Unlock()
		if !ok {
			return nil
		}

		began := time.Now()
		err := w.attempt(ctx, &p)
		if onlyNamed := err == nil && p.Naming == state.Undecided; ctx.Err() == nil && !onlyNamed {
			w.attempted(began, err)
		}
		switch {
		case errors.Is(err, state.ErrNeedsRepair):
			return err
		case ctx.Err() != nil:
			return nil
		case err == nil:
			pauses.Reset()
			continue
		}
		failed(fmt.Errorf("%s: %w", w.record.Address, err))
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-w.hurry:
			pauses.Reset()
		case <-ctx.Done():
			return nil
		}
	}
}

// attempt takes the oldest part one step on: to its name, or to its destination.
func (w *Writer) attempt(ctx context.Context, p *state.Part) error {
	if w.linkRun(p) {
		return nil
	}
	if p.Naming == state.Undecided {
		return w.ask(ctx, p.Dir)
	}
	inferred, err := w.store(ctx, p)
	switch taken := errors.Is(err, outputs.ErrNameTaken); {
	case taken && !p.Rolled.IsZero():
		return w.postpone(p)
	case taken && p.Naming == state.Plain && p.Name == "":
		w.yield(p)
		return nil
	}
	lost, isLost := errors.AsType[*lostError](err)
	if err != nil && !isLost {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if isLost {
		w.gaps = append(w.gaps, lost.gap)
		w.dequeue(p)
	} else {
		w.retire(p, inferred)
	}
	return nil
}

func (w *Writer) attempted(began time.Time, err error) {
	if w.env.Attempted != nil {
		w.env.Attempted(time.Since(began), err)
	}
}

// retire records p, the oldest part, as published.
func (w *Writer) retire(p *state.Part, inferred json.RawMessage) {
	w.detour = w.detour && p.Live()
	w.published(p.Tally(), inferred)
	w.dequeue(p)
}

// dequeue takes p, the oldest part, out of the backlog.
func (w *Writer) dequeue(p *state.Part) {
	w.backlog.pop()
	if p.Rolling() && p.Visible && len(w.backlog.parts) > 0 {
		// The next may take the name once no restart would look for p under it.
		w.backlog.mark(w.backlog.parts[0])
	}
	w.done = append(w.done, *p)
	w.env.Changed()
}

// linkRun publishes together the live parts from first on that this writer has
// synced and that lack only their names. It reports whether there were any.
func (w *Writer) linkRun(first *state.Part) bool {
	const longest = 256
	var run []file.Work
	w.mu.Lock()
	for _, p := range w.backlog.parts[:min(len(w.backlog.parts), longest)] {
		if !p.Live() || p.Visible || p.Rolling() || p.spool == nil || p.changed > w.backlog.saved || p.Root != first.Root || p.Dir != first.Dir {
			break
		}
		run = append(run, file.Work{ID: p.ID, Name: object(&p.Part).Name, Size: p.Size})
	}
	w.mu.Unlock()
	if len(run) == 0 {
		return false
	}
	linked := w.locate(first).LinkAll(first.Dir, run)

	w.mu.Lock()
	defer w.mu.Unlock()
	for range linked {
		p := w.backlog.parts[0].Part
		w.retire(&p, nil)
	}
	return linked > 0
}

func (w *Writer) published(parts state.Tally, inferred json.RawMessage) {
	w.record.Published.Add(parts)
	if inferred != nil {
		w.record.Inferred = inferred
	}
	if w.failure != nil && !w.detour {
		w.failure = nil
		w.env.Log.Info("publishing works again")
	}
}

// setFailure logs err unless it is the one that was logged last.
func (w *Writer) setFailure(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failure == nil || w.failure.Error() != err.Error() {
		w.env.Log.Warn("cannot publish; rows wait on disk, and kayak keeps trying", "error", err)
	}
	w.failure = err
	w.env.Changed()
}
