package pipeline

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"kayak/internal/batch"
	"kayak/internal/rowexpr/program"
)

// intake runs the inputs, and queues their batches in the order sent while
// they are decoded side by side. It is the inputs' Sink.
type intake struct {
	program *program.Program
	lazy    bool // for each batch
	gate    *gate
	limit   *RejectLimit
	ending  <-chan struct{} // closed when the inputs are to return
	jobs    chan job        // closed once every input has returned

	// These are set before jobs is closed.
	err      error
	complete bool // every input reached its end
}

// job is a batch that may still be being decoded.
type job struct {
	batch   *batch.Batch
	decoded chan struct{} // nil if there was nothing to do
}

func (j job) wait() *batch.Batch {
	if j.decoded != nil {
		<-j.decoded
	}
	return j.batch
}

func (p *Pipeline) startIntake(ctx context.Context, stop <-chan struct{}) *intake {
	ctx, cancel := context.WithCancel(ctx)
	// Enough to keep the cores busy, and few enough to keep memory flat.
	depth := min(2*runtime.GOMAXPROCS(0), 32)
	group, running := errgroup.WithContext(ctx)
	in := &intake{program: p.Program, jobs: make(chan job, depth), gate: &p.gate, limit: p.RejectLimit, ending: running.Done()}
	in.lazy = p.OnlyText && p.Program.IsEmpty()
	go func() {
		select {
		case <-stop:
			cancel()
		case <-ctx.Done():
		}
	}()
	for _, input := range p.Inputs {
		group.Go(func() error { return input.Run(running, in) })
	}
	go func() {
		defer cancel()
		in.err = group.Wait()
		// A run without inputs only publishes, and has read nothing to its end.
		in.complete = len(p.Inputs) > 0 && in.err == nil && ctx.Err() == nil
		close(in.jobs)
	}()
	return in
}

// Send implements inputs.Sink.
func (in *intake) Send(ctx context.Context, b *batch.Batch) error {
	if err := in.gate.pass(ctx); err != nil {
		return err
	}
	if len(b.Data)+len(b.Rejects) > 0 {
		if err := in.limit.Wait(ctx, in.ending); err != nil {
			return err
		}
	}
	j := job{batch: b}
	if b.Decode != nil || !in.program.IsEmpty() {
		j.decoded = make(chan struct{})
	}
	select {
	case in.jobs <- j:
	case <-ctx.Done():
		return ctx.Err()
	}
	if j.decoded != nil {
		go in.decode(j)
	}
	return nil
}

// decode does all that can reject a row, before any output has seen it.
func (in *intake) decode(j job) {
	defer close(j.decoded)
	j.batch.Lazy = in.lazy
	in.program.Run(j.batch)
}

// discard waits for the inputs, and tells those that wait why their batches
// will not land.
func (in *intake) discard(reason error) {
	for j := range in.jobs {
		b := j.wait()
		if b.Done != nil {
			b.Done(reason)
		}
		b.Release()
	}
}
