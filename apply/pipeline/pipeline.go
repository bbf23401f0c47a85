// Package pipeline moves rows from inputs to outputs, exactly once.
//
// Batches are decoded and shaped on all cores (intake.go) and appended to every output in
// the order sent (this file). Meanwhile a commit syncs what has been appended
// and saves a checkpoint (commit.go), and each output publishes its closed parts.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/rowexpr/program"
	"kayak/internal/state"
	"kayak/outputs"
)

// Pipeline is one run of a pipeline from a checkpoint. Set its fields, then
// call Run once.
type Pipeline struct {
	State      state.Dir
	Checkpoint *state.Checkpoint // Run keeps it current
	Inputs     []inputs.Input
	Program    *program.Program
	Outputs    []outputs.Writer
	// OnlyText says that the outputs are likely to need just a batch's Messages.
	OnlyText    bool
	Rejects     outputs.Writer
	RejectLimit *RejectLimit
	// Changed is signalled by the writers' outputs.Env.
	Changed <-chan struct{}
	// Observe is told of each checkpoint once it is saved, and must not change it.
	Observe func(*state.Checkpoint)
	Log     *slog.Logger

	writers  []outputs.Writer // Outputs and Rejects
	gate     gate
	commits  committer
	rejected rejectLog
}

// Run moves rows until the inputs end or stop is closed. It then closes every
// part and returns when they are published.
//
// If ctx ends first, Run saves a checkpoint of what it has read and returns
// without waiting for any destination; parts that are open stay open for the
// next run. After an error, the next run starts from the last checkpoint.
func (p *Pipeline) Run(ctx context.Context, stop <-chan struct{}) error {
	p.writers = append(slices.Clone(p.Outputs), p.Rejects)
	p.commits = committer{Pipeline: p, result: make(chan error, 1)}

	defer func() {
		for _, w := range p.writers {
			w.Close()
		}
	}()
	// What the writers found as they resumed is recorded before they add to it.
	if err := p.commits.flush(); err != nil {
		return err
	}

	publishing, endPublishing := context.WithCancel(ctx)
	publishers, publishing := errgroup.WithContext(publishing)
	for _, w := range p.writers {
		publishers.Go(func() error { return w.Publish(publishing) })
	}
	p.gate.set(sum(p.writers).Full)
	in := p.startIntake(publishing, stop)

	err := p.loop(publishing, in)
	endPublishing()
	publishErr := publishers.Wait()
	if err == nil {
		err = p.commits.flush() // records what was published at the last moment
	}
	p.commits.abandon(err)
	in.discard(err)
	return errors.Join(err, publishErr, in.err)
}

// loop is the one goroutine that appends, rotates and starts commits. It
// returns nil once the intake has ended, and either ctx has too or every
// part is published.
func (p *Pipeline) loop(ctx context.Context, in *intake) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var armed time.Time
	jobs, interrupted := in.jobs, ctx.Done()
	for {
		status := sum(p.writers)
		if jobs == nil && (interrupted == nil || in.err != nil || !status.Pending) {
			return nil
		}
		if due := outputs.Earliest(status.Due, p.commits.poll()); !due.IsZero() && (armed.IsZero() || due.Before(armed)) {
			armed = due
			timer.Reset(time.Until(due))
		}
		p.gate.set(status.Full) // the few batches past it go in, however full the backlog

		next := jobs
		if status.Busy && interrupted != nil {
			next = nil // each part that is published signals Changed
		}

		var err error
		select {
		case j, ok := <-next:
			if ok {
				err = p.append(j.wait())
			} else if jobs = nil; ctx.Err() == nil && in.err == nil {
				err = p.each(func(w outputs.Writer) error { return w.Finish(in.complete) })
			}
		case <-timer.C:
			armed = time.Time{}
			err = p.each(func(w outputs.Writer) error { return w.Rotate(time.Now()) })
		case <-p.RejectLimit.reached:
			p.rejected.noteLimit(p.Log, p.RejectLimit.problem())
			err = p.Rejects.Finish(false) // so that every file may be moved away
		case <-p.Changed:
			p.commits.urgent = true
		case err = <-p.commits.result:
			p.commits.running = false
		case <-interrupted:
			interrupted = nil
		}
		if err != nil {
			return err
		}
	}
}

// append gives b to every output, and only then moves the cursors past it.
func (p *Pipeline) append(b *batch.Batch) error {
	defer b.Release()
	p.commits.add(b)
	now := time.Now()
	for _, w := range p.Outputs {
		if err := w.Append(b, now); err != nil {
			return err
		}
	}
	if len(b.Rejects) > 0 {
		p.rejected.note(p.Log, b, now)
		if err := AppendRejects(p.Rejects, p.RejectLimit, b.Source, b.Rejects, now); err != nil {
			return err
		}
	}
	p.Checkpoint.Add(b.Counts())
	p.report(b.Gaps)
	if b.Advance != nil {
		b.Advance(&p.Checkpoint.Cursors)
	}
	return nil
}

func (p *Pipeline) report(gaps []state.Gap) {
	for _, gap := range gaps {
		p.Log.Warn("gap", "source", gap.Source, "reason", gap.Reason)
		p.Checkpoint.AddGap(gap)
	}
}

// Health is how a running pipeline fares.
type Health struct {
	outputs.Status
	Lag        int64 // bytes of input not yet read
	LagRecords int64
}

// Health may be called from any goroutine.
func (p *Pipeline) Health() Health {
	h := Health{Status: sum(p.Outputs)}
	if err := p.RejectLimit.problem(); err != nil {
		h.Full, h.Err = true, err
	}
	for _, in := range p.Inputs {
		h.Lag += in.Lag()
		if counted, ok := in.(inputs.Counted); ok {
			h.LagRecords += counted.LagRecords()
		}
		if troubled, ok := in.(inputs.Troubled); ok {
			h.Err = cmp.Or(h.Err, troubled.Problem())
		}
	}
	return h
}

func sum(writers []outputs.Writer) (all outputs.Status) {
	for _, w := range writers {
		s := w.Status()
		all.Due = outputs.Earliest(all.Due, s.Due)
		all.Err = cmp.Or(all.Err, s.Err)
		all.Full = all.Full || s.Full
		all.Busy = all.Busy || s.Busy
		all.Pending = all.Pending || s.Pending
	}
	return all
}

func (p *Pipeline) each(do func(outputs.Writer) error) error {
	for _, w := range p.writers {
		if err := do(w); err != nil {
			return err
		}
	}
	return nil
}
