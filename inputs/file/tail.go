package file

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"kayak/inputs"
	"kayak/inputs/decode"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/schema"
)

// tail reads the files that its tracker knows, on one goroutine.
type tail struct {
	*tracker
	watch
	turns
	env    inputs.Env
	shared *Shared
	sink   inputs.Sink

	holders  map[*entry]struct{} // of handles
	recorded int                 // how many of searched the cursors have; -1 before the first send
	problems map[string]error    // those of the last search, which have been logged
}

// New returns the one input for all the file blocks of a pipeline. Cursors
// belong to files, so a file that several blocks match is read by the first.
func New(ins []*schema.FileInput, env inputs.Env, shared *Shared) inputs.Input {
	t := &tail{
		tracker:  newTracker(ins, env.Cursors, env.StateDir, shared.timing),
		turns:    turns{timed: map[*entry]time.Time{}},
		env:      env,
		shared:   shared,
		holders:  map[*entry]struct{}{},
		recorded: len(env.Cursors.Globs),
	}
	if env.Cursors.Run != env.Run {
		t.rewind()
		t.recorded = -1
	}
	t.env.Cursors, t.release = state.Cursors{}, t.closeHandle
	return t
}

func (t *tail) Lag() int64 { return t.lag.Load() }

func (t *tail) Run(ctx context.Context, sink inputs.Sink) (err error) {
	for _, g := range t.globs {
		if g.decoder, err = decode.New(g.Decoding); err != nil {
			return err
		}
	}
	t.sink = sink
	if !t.env.Once {
		t.notices = t.shared.hub.Subscribe()
		defer t.notices.Close()
	}
	defer t.closeAll()

	for t.wantsScan = true; ctx.Err() == nil && err == nil; {
		now := time.Now()
		t.takeNotices()
		t.wakeTimed(now)
		if !now.Before(t.nextScan()) {
			t.rescan(now)
			err = t.settleLosses(ctx, now)
			continue
		}
		switch e := t.next(); {
		case e != nil:
			err = t.turn(ctx, e, now)
		case len(t.dirty)+len(t.gaps) > 0 || t.recorded != len(t.searched):
			err = t.send(ctx, batch.New(""))
		case t.env.Once && !t.wantsScan && len(t.timed) == 0:
			return t.failures()
		default:
			t.sleep(ctx)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// settleLosses reports the files that are gone, once no other may take their place.
func (t *tail) settleLosses(ctx context.Context, now time.Time) error {
	if len(t.lost) == 0 {
		return nil
	}
	awaited := t.awaited()
	for _, l := range slices.Clone(t.lost) {
		if awaited[l.entry] {
			continue
		}
		t.lost = slices.DeleteFunc(t.lost, func(other loss) bool { return other.entry == l.entry })
		if gap, ok := l.gap(now); ok {
			t.gaps = append(t.gaps, gap)
		}
		t.touch(l.entry)
		if l.glob != nil && l.HasPending() {
			if err := t.flushPending(ctx, l.entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *tail) awaited() map[*entry]bool {
	awaited := map[*entry]bool{}
	for _, e := range t.entries {
		if e.awaits != nil {
			awaited[e.awaits] = true
		}
	}
	return awaited
}

// send hands b over, with every change to the cursors since the last batch.
func (t *tail) send(ctx context.Context, b *batch.Batch) error {
	type change struct {
		id     uint64
		cursor *state.FileCursor // nil to drop it
	}
	changes := make([]change, 0, len(t.dirty))
	for id := range t.dirty {
		c := change{id: id}
		if e := t.entries[id]; e != nil {
			c.cursor = new(e.FileCursor)
			if e.Gone != 0 && t.isUnsettled(e) {
				c.cursor.Gone = 0 // so that a restart reports the loss
			}
		}
		changes = append(changes, c)
	}
	searched, run := t.searched, t.env.Run
	b.Gaps = t.gaps
	b.Advance = func(cursors *state.Cursors) {
		if cursors.Globs, cursors.Run = searched, run; cursors.Files == nil {
			cursors.Files = map[uint64]state.FileCursor{}
		}
		for _, c := range changes {
			if c.cursor == nil {
				delete(cursors.Files, c.id)
			} else {
				cursors.Files[c.id] = *c.cursor
			}
		}
	}
	t.dirty, t.gaps, t.recorded = map[uint64]struct{}{}, nil, len(searched)

	began := time.Now()
	if err := t.sink.Send(ctx, b); err != nil {
		b.Release()
		return err
	}
	t.blind = t.blind || time.Since(began) > t.settle
	return nil
}

// report logs each problem of a search once.
func (t *tail) report(s *search) {
	known := t.problems
	t.problems = map[string]error{}
	for _, err := range slices.Concat(slices.Collect(maps.Values(s.problems))...) {
		if t.problems[err.Error()] = err; known[err.Error()] == nil && !t.env.Once {
			t.env.Log.Error("cannot look for input files; will keep trying", "error", err)
		}
	}
}

// failures returns what kept files from being read.
func (t *tail) failures() error {
	var all []error
	for _, text := range slices.Sorted(maps.Keys(t.problems)) {
		all = append(all, t.problems[text])
	}
	for _, e := range t.sorted() {
		if t.isRead(e) && e.problem != nil {
			all = append(all, e.problem)
		}
	}
	return errors.Join(all...)
}
