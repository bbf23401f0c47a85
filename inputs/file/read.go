package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"kayak/inputs/decode"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/schema"
)

// errRewritten says that a file no longer starts with what was read of it.
var errRewritten = errors.New("the file was rewritten")

// turn reads and sends one batch of e.
func (t *tail) turn(ctx context.Context, e *entry, now time.Time) error {
	b := batch.New(e.Path)
	more, err := t.read(b, e, now)
	if err != nil {
		b.Release()
		t.endTurn(e, false)
		t.fail(e, err, now)
		return nil
	}
	t.endTurn(e, more)
	if !e.Packed && !e.Refused || e.Unread == 0 {
		t.setProblem(e, nil)
	}
	if len(b.Data)+len(b.Rejects) == 0 {
		b.Release() // any change to the cursor goes with the next batch
		return nil
	}
	return t.send(ctx, b)
}

// fail deals with an error in one file, which must not hold up the others.
func (t *tail) fail(e *entry, err error, now time.Time) {
	if errors.Is(err, errMoved) || errors.Is(err, errRewritten) {
		e.verified = false
		t.abandon(e)
		e.isStalled = true
		return
	}
	if _, ok := errors.AsType[*fs.PathError](err); !ok {
		err, e.Refused = fmt.Errorf("%s: %w", e.Path, err), true
		t.touch(e)
	}
	if e.adrift {
		t.abandon(e)
	}
	// One that is still being written may be sound in a moment.
	if sure := e.changed.Add(t.settle); e.Packed && !t.env.Once && now.Before(sure) {
		t.wakeAt(e, sure)
		return
	}
	if !t.env.Once && (e.problem == nil || e.problem.Error() != err.Error()) {
		t.env.Log.Error("cannot read an input file; will try again", "error", err)
	}
	t.setProblem(e, err)
}

// read fills b from e, and reports whether there may be more.
func (t *tail) read(b *batch.Batch, e *entry, now time.Time) (more bool, err error) {
	if t.unpacking != nil && t.unpacking.entry == e {
		return t.unpack(b)
	}
	if e.Packed && e.Unread == 0 && !e.isChanged() {
		return false, nil
	}
	f := e.handle
	if f == nil {
		if f, err = open(e.Path, e.Inode); err != nil {
			return false, err
		}
	}
	st, err := t.prepare(e, f, now)
	switch {
	case err != nil:
	case e.awaits != nil:
		t.wakeAt(e, latest(t.holdEnd(e), now.Add(t.fastPoll)))
	case e.Packed:
		return t.startUnpacking(b, e, f, now)
	default:
		more, err = t.readPlain(b, e, f, st, now)
	}
	if t.isRead(e) && !t.env.Once {
		t.keepHandle(e, f)
	} else if f != e.handle {
		f.Close()
	}
	if err == nil && !more && e.adrift {
		t.linger(e, st, now)
	}
	return more, err
}

func (e *entry) isChanged() bool {
	st, err := stat(e.Path)
	return err != nil || st.size != e.Size || st.modified != e.Modified
}

// prepare brings e up to date with its open file, and vets it if it is new.
func (t *tail) prepare(e *entry, f *os.File, now time.Time) (status, error) {
	st, err := statOpen(f)
	if err != nil {
		return st, err
	}
	if st.size != e.Size || st.modified != e.Modified {
		// The size that was last seen must stand until the content is known to
		// be the same, since it tells what a truncation cost.
		if !e.Packed {
			if err := check(f, e.Content); err != nil {
				return st, err
			}
		}
		if !e.adrift && (st.size < e.Size || e.Content.Length == 0 && !t.env.Once) {
			return st, errRewritten // rows may have been written and rotated out
		}
		if !t.env.Once && e.observe(st) {
			t.touch(e)
		}
	}
	if !e.isNew() || e.Size == 0 || e.vetted && e.awaits == nil {
		return st, nil
	}
	c := newContent(f, e.Size)
	defer c.Close()
	if err := t.identify(e, c); err != nil {
		return st, err
	}
	wasHeld := e.awaits != nil
	err = t.vet(e, c, now)
	t.wantsScan = t.wantsScan || wasHeld && e.awaits == nil // to settle what it waited for
	return st, err
}

// check returns errRewritten unless c still has the known content.
func check(c io.ReaderAt, known state.Fingerprint) error {
	like, err := compare(c, known)
	if err == nil && like != same {
		return errRewritten
	}
	return err
}

func (t *tail) readPlain(b *batch.Batch, e *entry, f *os.File, st status, now time.Time) (more bool, _ error) {
	c, end := io.NewSectionReader(f, 0, e.Size), t.end(e, st, now)
	next, moved, err := t.step(b, e, c, end)
	var known state.Fingerprint
	if err == nil && next.Offset != e.Offset {
		known, err = fingerprint(c, next.Offset)
	}
	// Only now can it be told that no truncation came before those reads.
	if changed := check(c, e.Content); changed != nil || err != nil {
		return false, errors.Join(changed, err)
	}
	if next.Offset != e.Offset {
		e.Content = known
	}
	more = t.advance(b, e, next, moved, e.Size >= e.SkipTo)
	e.recount()
	t.count(e)
	if more && (e.Offset < e.Size || e.SkipTo > 0 || e.InArray) {
		return true, nil
	}

	switch isLeft := e.Unread > 0 || e.HasPending(); {
	case t.env.Once:
		if e.Unread > 0 && st.size == e.Size {
			t.env.Log.Warn("the last line is incomplete, and is left for a later run", "file", e.Path, "line", e.Line+1)
		}
	case isLeft && e.Rotated && end != decode.Final:
		t.wakeAt(e, latest(e.changed.Add(t.finish), now.Add(t.fastPoll)))
		fallthrough
	default:
		t.wakeAt(e, decode.Due(e.Progress))
	}
	return false, nil
}

// step decodes the next batch of c, stopping at the end of what is to be skipped.
func (t *tail) step(b *batch.Batch, e *entry, c decode.Source, end decode.End) (state.Progress, bool, error) {
	if e.SkipTo > 0 {
		c, end = io.NewSectionReader(c, 0, min(c.Size(), e.SkipTo)), decode.Open
	}
	return e.glob.decoder.Next(b, c, e.Progress, end)
}

// advance moves e's cursor past b, and reports whether to go on. canSkip says
// that the content reaches SkipTo.
func (t *tail) advance(b *batch.Batch, e *entry, next state.Progress, moved, canSkip bool) bool {
	if e.Progress = next; moved {
		e.begun, e.Refused = true, false
		t.touch(e)
	}
	if e.SkipTo == 0 {
		return moved
	}
	b.Data, b.Rejects, e.Events = b.Data[:0], nil, nil
	if far := e.SkipTo - e.Offset - 2*batch.MaxRowBytes; far > 0 && moved && !e.Packed && e.glob.ReadStrategy == schema.ReadLatest {
		// Only where the last line starts matters. An even leap suits UTF-16.
		e.Offset, e.Lines = e.Offset+far&^1, nil
	}
	if !moved && canSkip {
		e.SkipTo = 0
		t.touch(e)
		return true
	}
	return moved
}
