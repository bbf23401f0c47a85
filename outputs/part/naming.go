package part

import (
	"context"

	"kayak/internal/state"
)

// naming returns the form of a new name. A plain one is safely ours only where
// we can tell our objects from others', and nobody else has taken one.
func (w *Writer) naming(readsBack bool) state.Naming {
	if !readsBack || w.spec.UniqueNames || w.spec.stamp != nil || w.record.Shared == w.target(w.spec.Dir) {
		return state.Unique
	}
	return state.Plain
}

func (w *Writer) target(dir string) string { return w.spec.Connection + ":" + dir }

// namingOf returns the form of a staged part's name, as far as that is known.
func (w *Writer) namingOf(p *state.Part) state.Naming {
	switch b := &w.backlog; {
	case p.Naming != state.Undecided:
		return p.Naming
	case p.Name != "":
		return state.Plain
	case w.spec.stamp != nil:
		return state.Unique
	case b.asked && b.askedDir == p.Dir:
		return w.naming(b.readsBack)
	}
	return state.Undecided
}

// decide names a staged part, if enough is known to.
func (w *Writer) decide(p *part) {
	if naming := w.namingOf(&p.Part); naming != p.Naming {
		p.Naming = naming
		w.backlog.mark(p)
	}
}

// ask names the waiting parts by what the destination says of dir.
func (w *Writer) ask(ctx context.Context, dir string) error {
	readsBack, err := w.spec.Destination.CanReadBack(ctx, dir)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.backlog.asked, w.backlog.askedDir, w.backlog.readsBack = true, dir, readsBack
	for _, p := range w.backlog.parts {
		w.decide(p)
	}
	w.env.Changed()
	return nil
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
