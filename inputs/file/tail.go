package file

import (
	"context"
	"errors"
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
	problems
	env    inputs.Env
	shared *Shared
	sink   inputs.Sink

	holders  map[*entry]struct{} // of handles
	recorded int                 // how many of searched the cursors have; -1 before the first send
}

// New returns the one input for all the file blocks of a pipeline. Cursors
// belong to files, so a file that several blocks match is read by the first.
func New(ins []*schema.FileInput, env inputs.Env, shared *Shared) inputs.Input {
	t := &tail{
		tracker:  newTracker(ins, env.Cursors, env.StateDir, shared.timing),
		timed:    map[*entry]time.Time{},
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
			t.summarize()
			err = t.settleLosses(ctx, now)
			continue
		}
		switch e := t.next(); {
		case e != nil:
			err = t.turn(ctx, e, now)
		case len(t.dirty)+len(t.gaps) > 0 || t.recorded != len(t.searched):
			err = t.send(ctx, batch.New(""))
		case t.env.Once && !t.wantsScan && len(t.timed) == 0:
			return errors.Join(t.failures()...)
		default:
			t.summarize()
			t.sleep(ctx)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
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
			c.cursor = new(e.cursor())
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
