package plan

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/buckets"
	"kayak/schema"
)

const (
	// probeTime is how long a store has to answer one probe.
	probeTime = 10 * time.Second
	// startProbeTime takes its place where silence would not stop apply anyway.
	startProbeTime = 3 * time.Second
	probesAtOnce   = 32 // for each store
)

// stores holds the probes of buckets, which run while the disk is checked.
type stores struct {
	// results waits for each output's probe.
	results map[schema.Output]func() probed
}

// probed is what a probe learnt of one prefix.
type probed struct {
	verdict
	hasParts bool // asked only on behalf of a pipeline with no checkpoint
}

func (s *stores) result(out schema.Output) probed {
	if wait := s.results[out]; wait != nil {
		return wait()
	}
	return probed{verdict: offline}
}

// store is a bucket and a key to it, whichever connections declare them.
type store struct {
	open  func() (outputs.Bucket, error)
	turns chan struct{}
	// silence is the error of the first probe to go unanswered. Those still in
	// line share it, so that a dead store costs one deadline.
	silence atomic.Pointer[error]
}

// target is a prefix in a store, whichever outputs write to it.
type target struct {
	conn    schema.Bucket
	dir     string
	outputs []schema.Output
	fresh   bool // one of their pipelines has no checkpoint
}

// probeStores starts one probe for each distinct target.
func (p *planner) probeStores(ctx context.Context) *stores {
	s := &stores{results: map[schema.Output]func() probed{}}
	if p.Offline {
		return s
	}
	applied, opened := p.appliedAccess(), map[string]*store{}
	for access, t := range p.targets() {
		id := accessHash(p.key, t.conn, "")
		if opened[id] == nil {
			opened[id] = &store{
				open:  sync.OnceValues(func() (outputs.Bucket, error) { return buckets.Open(ctx, t.conn) }),
				turns: make(chan struct{}, probesAtOnce),
			}
		}
		st := opened[id]
		wait := sync.OnceValue(func() probed {
			if p.Running != nil && applied[access] {
				return probed{verdict: unverified(t.String() + " is in use already, and a reload does not wait on it")}
			}
			return st.probe(ctx, t, p.Applying && applied[access])
		})
		go wait()
		for _, out := range t.outputs {
			s.results[out] = wait
		}
	}
	return s
}

// appliedAccess returns the access hashes of the baseline's inputs and outputs.
func (p *planner) appliedAccess() map[string]bool {
	applied := map[string]bool{}
	for _, pl := range p.baseline.Blocks {
		for _, b := range pl.Blocks {
			applied[b.Access] = true
		}
	}
	return applied
}

func probeLimit(mayBeDown bool) time.Duration {
	if mayBeDown {
		return startProbeTime
	}
	return probeTime
}

// targets returns those of the checked pipelines, by their access hash.
func (p *planner) targets() map[string]*target {
	targets := map[string]*target{}
	for _, pl := range p.checked {
		for _, out := range pl.Outputs {
			declared, _ := out.Target()
			conn, ok := declared.(schema.Bucket)
			if !ok {
				continue
			}
			access := outputHash(p.key, conn, out)
			if targets[access] == nil {
				targets[access] = &target{conn: conn, dir: outputDir(out)}
			}
			t := targets[access]
			t.outputs = append(t.outputs, out)
			t.fresh = t.fresh || p.checkpoints[pl.Name] == nil && !isFixed(out)
		}
	}
	return targets
}

// probe finds out whether the key may write to t. If mayBeDown is set, a store
// that does not answer is only a warning.
func (s *store) probe(ctx context.Context, t *target, mayBeDown bool) probed {
	s.turns <- struct{}{}
	defer func() { <-s.turns }()
	ctx, cancel := context.WithTimeout(ctx, probeLimit(mayBeDown))
	defer cancel()

	bucket, err := s.open()
	if silence := s.silence.Load(); silence != nil {
		err = *silence
	} else if err == nil {
		err = bucket.With(state.Storage(schema.StorageOf(t.outputs[0]))).Probe(ctx, t.dir)
	}
	down := errors.Is(err, outputs.ErrUnreachable)
	if down {
		s.silence.CompareAndSwap(nil, &err)
	}
	switch {
	case down && mayBeDown:
		return probed{verdict: verdict{Unverified, fmt.Sprintf("%s: %v. Parts will wait in the state directory until it answers", t.conn.Header().Address(), err), "Store cannot be reached"}}
	case down:
		return probed{verdict: failed("Store cannot be reached", fmt.Errorf("%s: %w", t.conn.Header().Address(), err))}
	case errors.Is(err, outputs.ErrUnverified):
		return probed{verdict: unverified(err.Error())}
	case err != nil:
		return probed{verdict: failed("Cannot write to the bucket", fmt.Errorf("%s: %w", t, err))}
	}
	result := probed{verdict: passed("may write to " + t.String())}
	if t.fresh {
		// A key that may not list gives no answer, and needs to give none.
		result.hasParts, _ = bucket.HasParts(ctx, t.dir)
	}
	return result
}

func (t *target) String() string { return t.conn.URL() + "/" + t.dir }
