package file

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
)

// turns decides which file is read next. Each gets one batch at a time, so
// none starves, except that an older generation's backlog goes first.
type turns struct {
	queue     []*entry
	timed     map[*entry]time.Time // entries that need a turn then, changed or not
	nextTimed time.Time
	// unpacking is the one packed file being read, since each takes much memory.
	unpacking *unpacker
	parked    []*entry
}

// schedule is an entry's part in turns.
type schedule struct {
	queued    bool   // or else waiting for another entry, which will queue it
	begun     bool   // it has been read from since the tail started
	older     *entry // the generation before it
	waiters   []*entry
	goal      int64     // the offset at which they stop waiting
	problem   error     // that has been logged
	isStalled bool      // until the next scan
	rested    time.Time // when a packed file may be read again
}

func (q *turns) wake(e *entry) {
	if !e.queued {
		e.queued, q.queue = true, append(q.queue, e)
	}
}

// wakeAt asks for a turn at the latest at due.
func (q *turns) wakeAt(e *entry, due time.Time) {
	if known, ok := q.timed[e]; due.IsZero() || ok && known.Before(due) {
		return
	}
	if len(q.timed) == 0 || due.Before(q.nextTimed) {
		q.nextTimed = due
	}
	q.timed[e] = due
}

func (q *turns) wakeTimed(now time.Time) {
	if len(q.timed) == 0 || now.Before(q.nextTimed) {
		return
	}
	timed := q.timed
	q.timed = map[*entry]time.Time{}
	for e, due := range timed {
		if due.After(now) {
			q.wakeAt(e, due)
		} else {
			q.wake(e)
		}
	}
}

// enqueueWoken takes over the result of a scan. all is in order of age.
func (t *tail) enqueueWoken(all []*entry) {
	woken := make(map[*entry]bool, len(t.woken))
	for _, e := range t.woken {
		woken[e] = true
	}
	t.woken = nil
	newest := map[string]*entry{}
	for _, e := range all {
		// An heir may have turned out to be older than the one that it waits for.
		t.queue, e.waiters = append(t.queue, e.waiters...), nil
		if e.older = nil; !t.isRead(e) {
			continue
		}
		e.older, newest[e.family] = newest[e.family], e
		var unreadable *fs.PathError
		if woken[e] || e.isStalled || errors.As(e.problem, &unreadable) {
			e.isStalled = false
			t.wake(e)
		}
	}
}

// next returns the entry whose turn it is, or nil.
func (t *tail) next() *entry {
	for len(t.queue) > 0 {
		e := t.queue[0]
		t.queue[0], t.queue = nil, t.queue[1:]
		if !t.isRead(e) {
			t.endTurn(e, false)
		} else if older := e.busyOlder(); older != nil {
			if older.waiters = append(older.waiters, e); older.goal == 0 {
				older.goal = older.Size
			}
		} else if e.Packed && t.unpacking != nil && t.unpacking.entry != e {
			t.parked = append(t.parked, e)
		} else {
			delete(t.timed, e)
			return e
		}
	}
	t.queue = nil
	return nil
}

func (e *entry) busyOlder() *entry {
	if e.begun {
		return nil
	}
	for older := e.older; older != nil; older = older.older {
		if older.queued && (older.goal == 0 || older.Packed || older.Offset < older.goal) {
			return older
		}
	}
	return nil
}

// endTurn queues e again if it has more, and whatever waited for it.
func (t *tail) endTurn(e *entry, more bool) {
	switch e.queued = more; {
	case more && t.env.Once: // one file after another
		t.queue = slices.Insert(t.queue, 0, e)
		return
	case more:
		t.queue = append(t.queue, e)
	case t.unpacking != nil && t.unpacking.entry == e:
		t.unpacking.close()
		t.unpacking, t.queue, t.parked = nil, append(t.parked, t.queue...), nil
	}
	if !more || !e.Packed && e.Offset >= e.goal {
		t.queue, e.waiters = append(t.queue, e.waiters...), nil
	}
	if !more {
		e.goal = 0
	}
}

// keepHandle leaves f open as e's handle if the budget allows, if need be in
// place of an idle file's. Otherwise it closes f.
func (t *tail) keepHandle(e *entry, f *os.File) {
	if e.handle == f {
		return
	}
	isAllowed := t.shared.takeHandle()
	for other := range t.holders {
		if isAllowed {
			break
		}
		if !other.queued && !other.adrift && other.changed.Before(e.changed) {
			t.closeHandle(other)
			isAllowed = t.shared.takeHandle()
		}
	}
	if !isAllowed {
		f.Close()
		return
	}
	e.handle, t.holders[e] = f, struct{}{}
}

func (t *tail) closeHandle(e *entry) {
	if e.handle != nil {
		e.handle.Close()
		t.disown(e)
	}
}

// disown gives e's handle back to the budget, without closing it.
func (t *tail) disown(e *entry) {
	e.handle = nil
	delete(t.holders, e)
	t.shared.handles.Add(1)
}

func (t *tail) closeAll() {
	for e := range t.holders {
		t.closeHandle(e)
	}
	if t.unpacking != nil {
		t.unpacking.close()
	}
}
