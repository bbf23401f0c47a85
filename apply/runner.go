package apply

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"kayak/apply/pipeline"
	"kayak/internal/disk"
	"kayak/internal/retry"
	"kayak/internal/state"
	"kayak/internal/wake"
	"kayak/outputs/part"
	"kayak/schema"
)

// healthyAfter is how long a run must last for earlier failures to be forgotten.
const healthyAfter = time.Minute

// runner keeps one version of one pipeline running, starting it again from its
// checkpoint after each failure.
type runner struct {
	host *host
	log  *slog.Logger
	name string
	// declared has no inputs or outputs if the pipeline is no longer declared.
	// The runner then only publishes its backlog.
	declared *schema.Pipeline
	targets  targets
	// run changes when the `earliest` inputs are to start over. midway says
	// that an earlier version has read from them since.
	run    string
	midway bool
	tally  *tally

	cancel    context.CancelFunc
	suspended <-chan struct{}
	stopping  chan struct{}
	done      chan struct{}
	detours   map[string]bool // the outputs whose directories have failed

	mu      sync.Mutex
	current *pipeline.Pipeline // nil between runs
	err     error              // of the last run
	errAt   time.Time
}

// start runs the pipeline in the background, and calls ended afterwards.
func (r *runner) start(ended func()) {
	ctx, cancel := context.WithCancel(context.Background())
	r.log, r.suspended = r.host.log.With("pipeline", r.name), ctx.Done()
	r.cancel, r.stopping, r.done, r.detours = cancel, make(chan struct{}), make(chan struct{}), map[string]bool{}
	go func() {
		defer ended()
		defer close(r.done)
		defer cancel()
		r.supervise(ctx)
	}()
}

// suspend has the runner save a checkpoint and end, with its parts left as
// they are for the next version.
func (r *runner) suspend() { r.cancel() }

// stop has the runner close and publish its parts, and then end.
func (r *runner) stop() { close(r.stopping) }

func (r *runner) supervise(ctx context.Context) {
	pauses := retry.NewBackOff()
	for {
		last, began := wake.Closed(r.stopping), time.Now()
		err := explainFullDisk(r.attempt(ctx, !last))
		if repeated := r.setError(err); err == nil || last || ctx.Err() != nil {
			return
		} else if !r.mayPass(err) {
			if !r.host.once {
				r.log.Error("stopped until the next reload", "error", err)
			}
			return
		} else if !repeated {
			r.log.Warn("starting again from the last checkpoint", "error", err)
		}

		if time.Since(began) > healthyAfter {
			pauses.Reset()
			clear(r.detours)
		}
		if e, ok := errors.AsType[*part.InPlaceError](err); ok {
			r.detours[e.Output] = true
		}
		if errors.Is(err, part.ErrDisturbed) {
			pauses.Reset() // nothing is broken, however often somebody takes a part away
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-r.stopping:
		case <-ctx.Done():
			return
		}
	}
}

func (r *runner) attempt(ctx context.Context, reading bool) error {
	p, err := r.assemble(reading)
	if err != nil {
		return err
	}
	r.setCurrent(p)
	defer r.setCurrent(nil)
	if err := p.Run(ctx, r.stopping); err != nil {
		return err
	}
	for _, w := range p.Outputs {
		if refusal := w.Status().Err; errors.Is(refusal, part.ErrNotReplaced) {
			err = errors.Join(err, refusal)
		}
	}
	return err
}

// mayPass reports whether to try again after err. A job that is meant to end
// waits only for what is known to pass.
func (r *runner) mayPass(err error) bool {
	_, inPlace := errors.AsType[*part.InPlaceError](err)
	switch {
	case errors.Is(err, state.ErrNeedsRepair), errors.Is(err, part.ErrNotReplaced):
		return false
	case r.isBrief():
		return disk.IsFull(err) || inPlace || errors.Is(err, part.ErrDisturbed)
	}
	return true
}

func (r *runner) setCurrent(p *pipeline.Pipeline) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = p
}

// setError reports whether err says the same as a recent one.
func (r *runner) setError(err error) (repeated bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	repeated = err != nil && r.err != nil && err.Error() == r.err.Error() && time.Since(r.errAt) < healthyAfter
	r.err, r.errAt = err, time.Now()
	return repeated
}

// failure returns the error that a runner has ended with.
func (r *runner) failure() error {
	if !wake.Closed(r.done) {
		return nil
	}
	return r.err
}
