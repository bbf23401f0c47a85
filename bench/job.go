package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"kayak/internal/disk"
)

const (
	// enough is how long a program's runs of one job may take before no more
	// are started, which keeps a slow peer from setting the length of the whole.
	enough = 8 * time.Second
	// patience ends a run that hangs.
	patience = 3 * time.Minute
)

// job is one piece of work, which each entrant does in its own way.
type job struct {
	name     string
	unit     unit
	entrants []entrant // kayak, then its peers
	// serve, if set, starts what all runs share.
	serve func(*trial) error

	// Goals for kayak alone. Zero is none.
	atMost float64 // of the unit
	memory int64
}

// entrant is a program's way to do a job.
type entrant struct {
	program program
	needs   []program // to drive or serve it
	lead    float64   // the goal: how many times better kayak is. Zero is none.
	// run does the job once, and fails unless the outcome is right.
	run func(*trial) (sample, error)
}

// sample is what one run measured.
type sample struct {
	value float64 // in the job's unit
	usage
	output int64  // bytes
	note   string // shown beside the value
}

// result is an entrant's samples, or why there are none.
type result struct {
	entrant
	samples []sample
	took    time.Duration
	absent  string // a program that is not on PATH
	err     error
}

// median returns the middle run, with the peak memory of them all.
func (r result) median() sample {
	sorted := slices.SortedFunc(slices.Values(r.samples), func(a, b sample) int { return cmp.Compare(a.value, b.value) })
	middle := sorted[len(sorted)/2]
	for _, s := range sorted {
		middle.peak = max(middle.peak, s.peak)
	}
	return middle
}

type bench struct {
	options
	dir string
}

// scaled returns a size that is meant for the full run, in proportion to -rows.
func (b *bench) scaled(n int) int { return max(1, n*b.rows/fullRows) }

// find returns the path of p, or "" if it is absent.
func (b *bench) find(p program) string {
	switch p {
	case kayak, tenfold:
		return b.kayak
	case franzGo:
		return os.Args[0]
	}
	path, _ := exec.LookPath(p.command)
	if p == kafka && path != "" {
		if path = kafkaScript(); exec.Command(path, "check").Run() != nil {
			return ""
		}
	}
	return path
}

// runJob runs the entrants that are at hand.
func (b *bench) runJob(ctx context.Context, j job) []result {
	results := make([]result, len(j.entrants))
	for i, e := range j.entrants {
		results[i].entrant = e
		for _, p := range append(slices.Clone(e.needs), e.program) {
			if b.find(p) == "" {
				results[i].absent = p.name
			}
		}
	}
	if j.serve == nil || results[0].absent != "" {
		b.takeTurns(ctx, results)
		return results
	}
	err := b.try(ctx, func(t *trial) error {
		err := j.serve(t)
		if err == nil {
			b.takeTurns(ctx, results)
		}
		return err
	})
	for i := range results {
		results[i].err = cmp.Or(results[i].err, err)
	}
	return results
}

// takeTurns lets a slow spell of the machine fall on all entrants.
func (b *bench) takeTurns(ctx context.Context, results []result) {
	for range b.runs {
		for i := range results {
			r := &results[i]
			if r.absent != "" || r.err != nil || r.took > enough {
				continue
			}
			r.err = b.try(ctx, func(t *trial) error {
				s, err := r.run(t)
				r.samples, r.took = append(r.samples, s), r.took+t.ran()
				return err
			})
		}
	}
}

// trial is one run, in an empty directory of its own. Its programs read "in"
// and write under "out".
type trial struct {
	*bench
	ctx     context.Context
	dir     string
	stdin   io.Reader // of its programs
	started []*process
}

// try runs do in a new trial, and leaves no file or process behind.
func (b *bench) try(ctx context.Context, do func(*trial) error) (err error) {
	t := &trial{bench: b}
	if t.dir, err = os.MkdirTemp(b.dir, "trial"); err != nil {
		return err
	}
	var cancel context.CancelFunc
	t.ctx, cancel = context.WithTimeout(ctx, patience)
	defer func() {
		cancel()
		for _, p := range t.started {
			<-p.done
		}
		// The sync keeps the next trial from paying for this one's removal.
		err = errors.Join(err, os.RemoveAll(t.dir), disk.SyncDir(disk.Host{}, b.dir))
	}()
	if err := os.Mkdir(t.path("out"), 0o755); err != nil {
		return err
	}
	return do(t)
}

// ran returns the time since the trial started its first program.
func (t *trial) ran() time.Duration {
	if len(t.started) == 0 {
		return 0
	}
	return time.Since(t.started[0].began)
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t *trial) write(name, content string) error {
	if err := os.MkdirAll(filepath.Dir(t.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(t.path(name), []byte(content), 0o644)
}
