package part

import "kayak/internal/state"

// naming returns the form of a new name. A plain one is safely ours only where
// we can tell our objects from others', and nobody else has taken one.
func (w *Writer) naming(readsBack bool) state.Naming {
	if !readsBack || w.spec.UniqueNames || w.spec.stamp != nil || w.record.Shared == w.target(w.spec.Dir) {
		return state.Unique
	}
	return state.Plain
}

func (w *Writer) target(dir string) string { return w.spec.Connection + ":" + dir }

// decide names a staged part, if enough is known to.
func (w *Writer) decide(p *part) {
	b := &w.backlog
	switch {
	case p.Naming != state.Undecided:
		return
	case p.Name != "":
		p.Naming = state.Plain
	case w.spec.stamp != nil:
		p.Naming = state.Unique
	case b.asked && b.askedDir == p.Dir:
		p.Naming = w.naming(b.readsBack)
	default:
		return
	}
	b.mark(p)
}

// learn names the waiting parts by what the destination said of dir.
func (w *Writer) learn(dir string, readsBack bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.backlog.asked, w.backlog.askedDir, w.backlog.readsBack = true, dir, readsBack
	for _, p := range w.backlog.parts {
		w.decide(p)
	}
	w.env.Changed()
}

// yield gives a unique name to the part taken, whose plain name proved to be
// another's, and to the later parts in its directory. Staged parts are
// published in order, so none of those has been tried under its plain name.
// A later live part may have been, and finds out for itself.
func (w *Writer) yield(taken *state.Part) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.record.Shared != w.target(taken.Dir) {
		w.record.Shared = w.target(taken.Dir)
		w.env.Log.Warn("another writer has taken a part's name; names now end in a random id", "name", object(taken).Name)
	}
	for _, p := range append(w.open.inOrder(), w.backlog.parts...) {
		if p.Naming != state.Plain {
			continue
		}
		if later := !taken.Live() && !p.Live() && p.Dir == taken.Dir; later || p.ID == taken.ID {
			p.Naming = state.Unique
			w.backlog.mark(p)
		}
	}
	w.env.Changed()
}
