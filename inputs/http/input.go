package http

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kayak/inputs"
	"kayak/inputs/http/keys"
	"kayak/schema"
)

// input is all the http blocks of one pipeline, for one run of it.
type input struct {
	servers  *Servers
	pipeline string
	blocks   []*schema.HTTPInput
	env      inputs.Env
	window   time.Duration // the longest of the blocks'

	// Run sets these before any request can see them.
	ctx     context.Context
	fail    context.CancelCauseFunc
	sink    inputs.Sink
	journal atomic.Pointer[keys.Journal]

	senders  sync.WaitGroup
	deadline atomic.Pointer[deadline]
	warnFull sync.Once
}

// Input returns the one input for all the http blocks of a pipeline. While it
// runs, the requests for their committed routes go to its sink. It is an
// inputs.Syncer.
func (s *Servers) Input(pipeline string, blocks []*schema.HTTPInput, env inputs.Env) inputs.Input {
	in := &input{servers: s, pipeline: pipeline, blocks: blocks, env: env}
	for _, b := range blocks {
		in.window = max(in.window, schema.Seconds(b.IdempotencyWindowSecs))
	}
	return in
}

// Run returns only once no request is using the sink.
func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	if in.env.Once {
		return nil // no request waits unread
	}
	journal, err := in.openJournal()
	if err != nil {
		return err
	}
	in.journal.Store(journal)
	in.sink = sink
	in.ctx, in.fail = context.WithCancelCause(ctx)
	defer in.fail(nil)

	s := in.servers
	s.mu.Lock()
	s.running[in.pipeline], s.journals[in.pipeline] = in, journal
	s.changed.fire()
	s.mu.Unlock()

	<-in.ctx.Done()

	s.mu.Lock()
	delete(s.running, in.pipeline)
	s.mu.Unlock()
	in.senders.Wait()
	if cause := context.Cause(in.ctx); !errors.Is(cause, context.Cause(ctx)) {
		return cause
	}
	return nil
}

// openJournal reads the keys from disk, unless the last run left them as the
// checkpoint has them, which a reload does.
func (in *input) openJournal() (*keys.Journal, error) {
	s, dir := in.servers, filepath.Join(in.env.Dir, "keys")
	s.mu.Lock()
	last := s.journals[in.pipeline]
	delete(s.journals, in.pipeline)
	s.mu.Unlock()
	if last != nil && last.IsAt(dir, in.env.Cursors.Keys) {
		return last, nil
	}
	return keys.Open(dir, in.env.Cursors.Keys)
}

// Lag is 0, since senders hold what has not been taken.
func (*input) Lag() int64 { return 0 }

// Sync makes the idempotency keys durable.
func (in *input) Sync() error {
	if journal := in.journal.Load(); journal != nil {
		return journal.Sync()
	}
	return nil
}

// takes reports whether in is running, and under settings that have this path.
func (in *input) takes(path string) bool {
	return in != nil && in.ctx.Err() == nil &&
		slices.ContainsFunc(in.blocks, func(b *schema.HTTPInput) bool { return b.Path == path })
}

// deadline is a context that many requests share, so that none needs a timer.
type deadline struct {
	at     time.Time
	ctx    context.Context
	cancel context.CancelFunc // not needed: the context ends at its time, or with the run
}

// until returns a context that ends with the run, or shortly after t.
func (in *input) until(t time.Time) context.Context {
	slack := in.servers.timeouts.patience / 10
	d := in.deadline.Load()
	if d == nil || d.at.Before(t) || d.at.Sub(t) > 2*slack {
		d = &deadline{at: t.Add(slack)}
		d.ctx, d.cancel = context.WithDeadline(in.ctx, d.at)
		in.deadline.Store(d)
	}
	return d.ctx
}
