package part

import "kayak/internal/state"

// backlog is the queue of closed parts. A part leaves it only from the front,
// and only as a checkpoint has recorded it.
type backlog struct {
	parts []*part
	bytes int64

	version uint64 // counts changes that a checkpoint must record
	saved   uint64 // the version in the last checkpoint

	// readsBack is what the destination said of askedDir, if asked is set.
	asked     bool
	askedDir  string
	readsBack bool
}

func (b *backlog) mark(p *part) {
	b.version++
	p.changed = b.version
}

// next returns the part to publish, if there is one.
func (b *backlog) next() (state.Part, bool) {
	if len(b.parts) == 0 || b.parts[0].changed > b.saved {
		return state.Part{}, false
	}
	return b.parts[0].Part, true
}

func (b *backlog) pop() {
	b.bytes -= b.parts[0].Bytes
	b.parts[0] = nil
	b.parts = b.parts[1:]
}

func (w *Writer) enqueue(p *part) {
	w.decide(p)
	w.backlog.mark(p)
	w.backlog.parts = append(w.backlog.parts, p)
	w.backlog.bytes += p.Bytes
	w.env.Changed()
}

// publishable reports whether the backlog has a part and a place to send it.
func (w *Writer) publishable() bool {
	return len(w.backlog.parts) > 0 && (w.spec.Destination != nil || w.backlog.parts[0].Live())
}
