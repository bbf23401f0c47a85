package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kayak/internal/wake"
)

// await waits until every runner has ended, and reports whether that came
// before the end of ctx.
func (r *reconciler) await(ctx context.Context) bool {
	for _, runner := range r.runners {
		select {
		case <-runner.done:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// shutDown closes and publishes every part, within the timeout. What cannot be
// published by then is safe on disk for the next start.
func (r *reconciler) shutDown() (*Summary, error) {
	timeout := r.opts.ShutdownTimeout
	// Some of the time is kept for the last checkpoints.
	publishing, cancel := context.WithTimeout(context.Background(), timeout-min(timeout/5, time.Second))
	defer cancel()
	deadline, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	answering, cancel := context.WithTimeout(context.Background(), timeout/3)
	defer cancel()

	r.host.servers.Shutdown(answering)
	for _, runner := range r.runners {
		runner.stop()
	}
	if !r.await(publishing) {
		for _, runner := range r.runners {
			runner.suspend()
		}
		r.await(deadline)
	}

	summary := new(Summary)
	errs := []error{r.unmoved}
	for _, name := range slices.Sorted(maps.Keys(r.runners)) {
		runner := r.runners[name]
		runner.tally.addTo(summary, r.opts.State)
		if err := runner.outcome(); err != nil {
			errs = append(errs, fmt.Errorf("pipeline.%s: %w", name, err))
		}
	}
	return summary, errors.Join(errs...)
}

// outcome says what a runner that was stopped has left undone.
func (r *runner) outcome() error {
	if !wake.Closed(r.done) {
		return errors.New("did not stop in time; the next start carries on from its last checkpoint")
	}
	if r.err != nil {
		return r.err
	}
	var errs []error
	if r.host.once {
		errs = append(errs, r.tally.losses())
	}
	for _, o := range r.tally.checkpoint().Outputs {
		if backlog := o.Backlog(); backlog.Parts > 0 && !o.Stranded {
			errs = append(errs, fmt.Errorf("%s: %d rows were not published in time; they are safe in the state directory, and the next start delivers them", o.Address, backlog.Rows))
		}
	}
	return errors.Join(errs...)
}
