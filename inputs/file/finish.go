package file

import (
	"time"

	"kayak/inputs/decode"
	"kayak/schema"
)

// end says what may follow the last byte of e.
func (t *tail) end(e *entry, st status, now time.Time) decode.End {
	isFinished := e.Rotated && now.Sub(e.changed) >= t.finish || e.adrift && !now.Before(t.lingerEnd(e, st))
	switch {
	case st.size > e.Size:
		return decode.Open
	case isFinished && (e.Unread == 0 && !e.HasPending() || e.awaitedBy == 0): // a copy may have the rest of the line
		return decode.Final
	case t.env.Once && e.glob.ReadStrategy == schema.ReadEarliest: // no later run carries on from here
		return decode.Final
	case t.env.Once:
		return decode.Paused
	}
	return decode.Open
}

func (t *tail) lingerEnd(e *entry, st status) time.Time {
	if st.deleted {
		return latest(e.changed, st.changed).Add(t.deleted)
	}
	return e.changed.Add(t.moved)
}

// linger polls a drained file that has no name, until its writer seems done.
func (t *tail) linger(e *entry, st status, now time.Time) {
	if now.Before(t.lingerEnd(e, st)) {
		t.wakeAt(e, now.Add(t.fastPoll))
		return
	}
	t.abandon(e)
}

// abandon leaves it to a scan to say what became of e.
func (t *tail) abandon(e *entry) {
	if e.adrift {
		t.closeHandle(e)
	}
	t.wantsScan = true
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
