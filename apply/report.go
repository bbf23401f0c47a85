package apply

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"kayak/apply/status"
	"kayak/internal/state"
	"kayak/internal/wake"
)

// The pause between reports grows with the pipelines, so that idle ones cost little.
const reportEvery, reportEach = 250 * time.Millisecond, time.Millisecond

// startReporting keeps the status file current until stop is called.
func (r *reconciler) startReporting() (stop func()) {
	var (
		wg       sync.WaitGroup
		stopping = make(chan struct{})
		saved    *state.Status
	)
	report := func() (pipelines int) {
		status, read, unread := r.status()
		if r.opts.Progress != nil {
			r.opts.Progress(read, unread)
		}
		isSaved := saved != nil && saved.Reload == status.Reload && slices.Equal(saved.Pipelines, status.Pipelines)
		// A failure here is the disk's, which the pipelines report.
		if !isSaved && r.host.state.SaveStatus(status) == nil {
			saved = &status
		}
		return len(status.Pipelines)
	}
	wg.Go(func() {
		defer report()
		for {
			select {
			case <-time.After(reportEvery + time.Duration(report())*reportEach):
			case <-stopping:
				return
			}
		}
	})
	return func() {
		close(stopping)
		wg.Wait()
	}
}

func (r *reconciler) status() (status state.Status, read, unread int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	status.Reload = r.reload
	var sum Summary
	for _, name := range slices.Sorted(maps.Keys(r.runners)) {
		s := r.runners[name].status()
		status.Pipelines = append(status.Pipelines, s)
		r.runners[name].tally.addTo(&sum, r.host.state)
		unread += s.Lag
	}
	return status, sum.Bytes, unread
}

// report is what kayak status would say, without a look at the disk.
func (r *reconciler) report() status.Report {
	live, _, _ := r.status()
	r.mu.Lock()
	defer r.mu.Unlock()
	var checkpoints []*state.Checkpoint
	for name, runner := range r.runners {
		if c := runner.tally.checkpoint(); c != nil && c.Pipeline == name { // else it has just been moved
			checkpoints = append(checkpoints, c)
		}
	}
	return status.New(checkpoints, live, true)
}

func (r *runner) status() state.PipelineStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := state.PipelineStatus{Name: r.name, Phase: state.Running}
	err, declared := r.err, len(r.declared.Outputs) > 0
	switch {
	case wake.Closed(r.done) && err != nil:
		s.Phase = state.Failed
	case wake.Closed(r.done) && declared && !wake.Closed(r.stopping):
		s.Phase = state.Done
	case wake.Closed(r.done):
		s.Phase = state.Stopped
	case err != nil && (r.current == nil || time.Since(r.errAt) < time.Second):
		s.Phase = state.Restarting
	case r.current != nil:
		health := r.current.Health()
		s.Lag, s.LagRecords, err = health.Lag, health.LagRecords, cmp.Or(health.Err, err)
		switch {
		case health.Full:
			s.Phase = state.Blocked
		case health.Err != nil:
			s.Phase = state.Degraded
		case !declared:
			s.Phase = state.Draining
		}
	}
	if err != nil {
		s.Error = r.host.redact(err.Error())
	}
	return s
}
