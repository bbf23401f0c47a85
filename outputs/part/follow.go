package part

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"kayak/internal/state"
	"kayak/outputs/format"
)

// errOvertaken says that a part did not end as what its encoding was begun for.
var errOvertaken = errors.New("the part was dropped or renamed while it was being encoded")

// mayFollow reports whether staged parts are encoded while they are open. That
// ties up the publisher and an encoder's memory, so the part must close soon and
// be the next to. An upload cannot begin so early: its pieces depend on its size.
func (s *Spec) mayFollow() bool {
	return s.Brief && !s.Partitioned && s.Group == "" && s.Disk.Root != ""
}

// offer tells the publisher that p, which is open, has more rows.
func (w *Writer) offer(p *part) {
	if p.Live() || !w.spec.mayFollow() {
		return
	}
	if p.growth == nil {
		p.growth, w.offered = newGrowth(), p
		w.ready.Send()
	}
	p.growth.reach(p.Size)
}

// follow encodes the open part as its rows arrive, and publishes it once a
// checkpoint has it closed. It reports whether there was one to try.
//
// Nothing rests on it. Whatever goes wrong, the staged rows are still there, and
// drain publishes them as usual or says why it cannot.
func (w *Writer) follow(ctx context.Context) bool {
	w.mu.Lock()
	p := w.offered
	if p == nil || !w.isOpen(p) || len(w.backlog.parts) > 0 {
		w.mu.Unlock()
		return false
	}
	w.offered = nil
	begun, known := p.Part, w.record.Inferred
	w.mu.Unlock()

	if err := w.storeGrowing(ctx, begun, p.growth, known); err != nil {
		w.env.Log.Debug("the part was not encoded ahead of its closing", "reason", err)
	}
	return true
}

func (w *Writer) storeGrowing(ctx context.Context, begun state.Part, g *growth, known json.RawMessage) error {
	if err := w.ask(ctx, begun.Dir); err != nil {
		return err
	}
	w.mu.Lock()
	begun.Naming = w.namingOf(&begun)
	w.mu.Unlock()
	f, err := w.locate(&begun).open(0)
	if err != nil {
		return err
	}
	defer f.Close()

	var (
		closed   state.Part
		inferred json.RawMessage
		allowed  time.Time
	)
	o := object(&begun)
	o.Write = func(out io.Writer) error {
		both, ctx := errgroup.WithContext(ctx)
		both.Go(func() (err error) {
			inferred, err = format.Encode(ctx, out, begun.Encoding, growingFile{f, g}, known)
			return err
		})
		both.Go(func() (err error) {
			closed, err = w.awaitClosed(ctx, f, g)
			allowed = time.Now()
			return err
		})
		if err := both.Wait(); err != nil || closed.ID == o.ID && object(&closed).Name == o.Name {
			return err
		}
		return errOvertaken
	}
	if err := w.spec.Destination.Publish(ctx, o); err != nil || allowed.IsZero() {
		return err
	}
	w.attempted(allowed, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.retire(&closed, inferred)
	return nil
}

// awaitClosed returns the part that f holds, once it has been checked and a
// checkpoint allows it to be published.
func (w *Writer) awaitClosed(ctx context.Context, f *os.File, g *growth) (state.Part, error) {
	p, err := g.final(ctx)
	if err == nil {
		err = verify(f, w.locate(&p), &p)
	}
	for err == nil {
		w.mu.Lock()
		p, ok := w.backlog.next()
		w.mu.Unlock()
		if ok {
			return p, nil
		}
		select {
		case <-w.ready:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return p, err
}
