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

// errOvertaken says that a part did not end as the one that was being followed.
var errOvertaken = errors.New("the part was dropped, or took another name")

// mayFollow reports whether work on a staged part may begin while it is open. That
// ties up the publisher and an encoder's memory, so the part must close soon and
// be the next to. An upload cannot begin so early: its pieces depend on its size.
func (s *Spec) mayFollow() bool {
	return s.Brief && !s.Partitioned && s.Group == "" && s.Disk.Root != ""
}

// offer tells the publisher that p, which is open, has more rows.
func (w *Writer) offer(p *part) {
	if p.growth == nil && !p.Live() && p.Encoded == p.lent && w.spec.mayFollow() {
		p.growth, w.offered = newGrowth(), p
		w.ready.Send()
	}
	p.growth.reach(prefix{p.Size, p.CRC})
}

// follow encodes the open part as its rows arrive, checks it as it closes, and
// publishes it once a checkpoint allows. It reports whether there was one to try.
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
	f := follower{w: w, part: p.Part, growth: p.growth, known: w.record.Inferred}
	w.offered, p.lent = nil, false
	w.mu.Unlock()

	if err := f.store(ctx); err != nil {
		w.env.Log.Debug("the part will be published from its staged rows", "reason", err)
		return true
	}
	w.attempted(f.allowed, nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.retire(&f.closed, f.inferred)
	return true
}

// follower is one try at publishing a part that was open when the try began.
type follower struct {
	w      *Writer
	part   state.Part // as it was then
	growth *growth
	file   *os.File

	known, inferred json.RawMessage // column types, before the part and after
	closed          state.Part      // as the checkpoint has it
	allowed         time.Time       // when it did
}

func (f *follower) store(ctx context.Context) (err error) {
	w := f.w
	if err := w.ask(ctx, f.part.Dir); err != nil {
		return err
	}
	w.mu.Lock()
	f.part.Naming = w.namingOf(&f.part)
	w.mu.Unlock()
	if f.file, err = w.locate(&f.part).open(appending); err != nil {
		return err
	}
	defer f.file.Close()

	if f.part.Encoded {
		if err := f.awaitClosed(ctx); err != nil {
			return err
		}
		return w.giveBack(&f.closed, f.file)
	}
	o := object(&f.part)
	o.Write = func(out io.Writer) error { return f.write(ctx, out) }
	if err := w.spec.Destination.Publish(ctx, o); err != nil || !f.allowed.IsZero() {
		return err
	}
	return errOvertaken
}

// write succeeds, and so lets the file take its name, only once awaitClosed has.
func (f *follower) write(ctx context.Context, out io.Writer) error {
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() error { return f.awaitClosed(ctx) })
	both.Go(func() (err error) {
		f.inferred, err = format.Encode(ctx, out, f.part.Encoding, growingFile{f.file, f.growth}, f.known)
		return err
	})
	return both.Wait()
}

// awaitClosed returns once the part's file has been found whole, and a checkpoint
// has the part closed under the expected name.
func (f *follower) awaitClosed(ctx context.Context) error {
	w := f.w
	if err := f.growth.verify(ctx, f.file); err != nil {
		return err
	}
	for {
		w.mu.Lock()
		p, ok := w.backlog.next()
		w.mu.Unlock()
		if ok && (p.ID != f.part.ID || p.Naming != f.part.Naming) {
			return errOvertaken
		} else if ok {
			f.closed, f.allowed = p, time.Now()
			return nil
		}
		select {
		case <-w.ready:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
