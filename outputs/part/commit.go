package part

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"kayak/internal/disk"
	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/file"
)

// maxUnsynced bounds the handles of closed parts that wait for a commit.
const maxUnsynced = 16

// InPlaceError is a failure to write a live part that staging could avoid.
type InPlaceError struct {
	Output string // its address
	Err    error
}

func (e *InPlaceError) Error() string { return e.Err.Error() }
func (e *InPlaceError) Unwrap() error { return e.Err }

// snapshot is a part as it stood when a commit began.
type snapshot struct {
	state.Part
	of     *part
	closed bool
}

// Prepare implements outputs.Writer.
func (w *Writer) Prepare() outputs.Commit {
	w.mu.Lock()
	defer w.mu.Unlock()
	record := w.record
	record.Closed = make([]state.Part, len(w.backlog.parts))
	for i, p := range w.backlog.parts {
		record.Closed[i] = p.Part
	}
	open := w.snapshots(w.open.inOrder())
	for _, s := range open {
		record.Open = append(record.Open, s.Part)
	}
	for _, p := range w.touched {
		p.touched = false
	}
	touched, version, done, gaps := w.snapshots(w.touched), w.backlog.version, w.done, w.gaps
	w.syncing, w.touched, w.done, w.gaps = w.touched, nil, nil, nil

	return outputs.Commit{
		Record: record,
		Gaps:   gaps,
		Sync: func() error {
			if err := w.sync(touched); err != nil {
				return err
			}
			for _, s := range touched {
				s.of.promised = s.Size
			}
			return nil
		},
		Saved: func() error {
			w.mu.Lock()
			w.backlog.saved = version
			w.mu.Unlock()
			w.ready.Send()
			w.release(done)
			for _, s := range open {
				if s.Rolling() && len(record.Closed) > 0 {
					continue // an older file may still have the name
				}
				if err := w.reveal(s); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func (w *Writer) snapshots(parts []*part) []snapshot {
	all := make([]snapshot, len(parts))
	for i, p := range parts {
		all[i] = snapshot{Part: p.Part, of: p, closed: !w.isOpen(p)}
	}
	return all
}

// spareHandles syncs and closes the files of closed parts, if many wait for a commit.
func (w *Writer) spareHandles() error {
	if len(w.touched) < maxUnsynced {
		return nil
	}
	closed := slices.DeleteFunc(slices.Clone(w.touched), w.isOpen)
	if len(closed) < maxUnsynced {
		return nil
	}
	if err := w.sync(w.snapshots(closed)); err != nil {
		return err
	}
	w.touched = slices.DeleteFunc(w.touched, func(p *part) bool { return !w.isOpen(p) })
	return nil
}

// sync makes the parts durable, side by side so that the file system can
// share the work, and closes the files of the closed ones.
func (w *Writer) sync(parts []snapshot) error {
	var group errgroup.Group
	group.SetLimit(file.MaxSyncs)
	dirs := make(map[directory]func() error) // each is synced once, for all its new files
	for _, s := range parts {
		l := w.locate(&s.Part)
		if dirs[l.directory] == nil {
			dirs[l.directory] = sync.OnceValue(l.sync)
		}
		syncDir := dirs[l.directory]
		group.Go(func() error { return w.blame(&s.Part, s.of.spool.sync(l, syncDir, s.closed)) })
	}
	return group.Wait()
}

// reveal gives an open live part its name, which a checkpoint now has.
func (w *Writer) reveal(s snapshot) error {
	if !s.Live() || s.Visible {
		return nil
	}
	switch err := w.link(&s.Part); {
	case errors.Is(err, outputs.ErrNameTaken) && s.Name == "":
		w.yield(&s.Part)
		return nil
	case err != nil:
		return w.blame(&s.Part, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	s.of.Visible = true
	w.done = append(w.done, s.Part)
	w.env.Changed()
	return nil
}

// link gives a live part its name.
func (w *Writer) link(p *state.Part) error {
	l := w.locate(p)
	err := l.Link(object(p))
	if p.Rolling() && errors.Is(err, outputs.ErrNameTaken) {
		if err = setAside(l.Destination, p); err == nil {
			err = l.Link(object(p))
		}
	}
	return err
}

// release removes the work files of parts that a checkpoint no longer needs
// them for. Any that remain are swept up when the pipeline next starts.
func (w *Writer) release(parts []state.Part) {
	var err error
	ids := make(map[directory][]string)
	for _, p := range parts {
		d := w.locate(&p).directory
		ids[d] = append(ids[d], p.ID)
		if !p.Live() && w.spec.Destination != nil {
			err = cmp.Or(err, w.spec.Destination.Release(object(&p)))
		}
	}
	for d, ids := range ids {
		err = cmp.Or(err, d.Remove(d.dir, ids...))
	}
	if err != nil {
		w.env.Log.Warn("cannot remove a work file", "error", err)
	}
}

// blame adds to a failure on p's file what the pipeline needs to act on it.
func (w *Writer) blame(p *state.Part, err error) error {
	switch {
	case errors.Is(err, ErrDisturbed):
		return fmt.Errorf("the open part %s %w", w.locate(p), err)
	case err == nil, !p.Live():
		return err
	case disk.IsFull(err) && disk.AreOnOne(filepath.Join(p.Root, p.Dir), w.spec.Staging.Root):
		return err // staging would only need the room twice
	}
	return &InPlaceError{Output: w.record.Address, Err: err}
}
