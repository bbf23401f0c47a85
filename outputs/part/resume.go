package part

import (
	"errors"
	"os"
	"time"

	"kayak/internal/state"
	"kayak/internal/wake"
	"kayak/outputs"
	"kayak/outputs/file"
	"kayak/outputs/format"
)

// Resume returns a writer that carries on from an output's record. An open
// part is cut back to its recorded length. It stays open if spec would make
// the same kind of part in the same place, and is closed otherwise.
func Resume(record state.Output, spec Spec, env outputs.Env, now time.Time) *Writer {
	w := &Writer{
		spec: spec, env: env, record: record, appender: format.AppenderOf(spec.Encoding),
		ready: wake.New(), hurry: wake.New(), open: openParts{},
	}
	w.record.Open, w.record.Closed, w.record.Connection = nil, nil, spec.Connection
	w.record.Stranded = spec.Destination == nil
	w.detour = spec.Detour && w.canBeLive() && !spec.rolling
	for _, p := range record.Closed {
		w.enqueue(w.adopt(p))
	}
	for _, p := range record.Open {
		_ = w.resumeOpen(w.adopt(p), now) // Publish meets the same error, and retries or reports it
	}
	return w
}

// adopt takes over a recorded part, following a live one whose root was moved.
func (w *Writer) adopt(p state.Part) *part {
	if root := w.spec.Disk.Root; p.Live() && root != "" && root != p.Root {
		moved := p
		moved.Root = root
		if _, err := os.Lstat(w.locate(&moved).String()); err == nil {
			p = moved
		}
	}
	return &part{Part: p, promised: p.Size}
}

// resumeOpen closes a part whose file cannot be opened, and returns the reason.
// A single file must not be closed half written, so its writer is then of no use.
func (w *Writer) resumeOpen(p *part, now time.Time) error {
	if p.Single() && !w.wouldMake(&p.Part) {
		w.discard(p) // half of a single file is never published
		return nil
	}
	f, err := w.reopenToAppend(&p.Part)
	if lost, ok := errors.AsType[*lostError](err); ok {
		w.gaps = append(w.gaps, lost.gap)
		w.discard(p)
		return nil
	}
	switch {
	case err != nil && p.Single():
		return err
	case err != nil:
		w.enqueue(p)
		return err
	}
	p.spool = &spool{File: f, size: p.Size, listed: true}
	w.makeRoom()
	w.use(p)
	p.due = w.spec.Rotation.Due(since(p.Opened, now))
	if !w.wouldMake(&p.Part) || w.full(p) && !p.Rolling() {
		w.close(p)
	} else if p.Live() && !p.Visible {
		w.env.Changed()
	}
	return nil
}

// since returns a recorded time on now's monotonic clock, and no later than now.
func since(recorded, now time.Time) time.Time { return now.Add(min(0, recorded.Sub(now))) }

func (w *Writer) wouldMake(p *state.Part) bool {
	root := ""
	if w.canBeLive() {
		root = w.spec.Disk.Root
	}
	return !w.spec.Retired && w.spec.Group == "" && !w.detour && p.Root == root && p.Dir == w.spec.Dir &&
		(p.Folder != "") == w.spec.Partitioned && p.Name == w.spec.fixedName && p.Encoding.Equal(w.spec.Encoding)
}

// discard forgets a part that is neither open nor in the backlog.
func (w *Writer) discard(p *part) {
	p.growth.drop()
	w.done = append(w.done, p.Part)
	w.env.Changed()
}

// Sweep removes from dir, in an output's directory, the work files that the
// checkpoint does not need. The draft of an open part is among them.
func Sweep(c *state.Checkpoint, d file.Destination, dir string) error {
	return sweep(c, d, dir, (*state.Part).Live)
}

// SweepStaged is Sweep for the directory of staged parts.
func SweepStaged(c *state.Checkpoint, d file.Destination) error {
	return sweep(c, d, "", func(*state.Part) bool { return true })
}

func sweep(c *state.Checkpoint, d file.Destination, dir string, holdsOpen func(*state.Part) bool) error {
	needed := make(map[string]bool)
	for _, o := range c.Outputs {
		for _, p := range o.Open {
			needed[p.ID] = !p.Visible && holdsOpen(&p)
		}
		for _, p := range o.Closed {
			needed[p.ID] = !p.Visible
		}
	}
	return d.Sweep(dir, func(id string) bool { return needed[id] })
}
