package pipeline

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"kayak/internal/wake"
)

// RejectLimit holds a pipeline's inputs back while its rejects are too large.
// It is safe for concurrent use.
type RejectLimit struct {
	dir     string
	most    int64
	refuses bool
	reached wake.Signal

	mu sync.Mutex // orders measurements
	// size is the last measurement and all that was added since, so the
	// directory is read only when the limit may have been reached.
	size atomic.Int64
	full atomic.Bool
}

// NewRejectLimit returns the limit on the files in dir. With refuses set, it
// is an error to reach it, and nobody waits.
func NewRejectLimit(dir string, most int64, refuses bool) *RejectLimit {
	l := &RejectLimit{dir: dir, most: most, refuses: refuses, reached: wake.New()}
	l.size.Store(most)
	return l
}

// Wait returns once there is room for more rejects, or stop is closed: rows
// that have been read by then may be nowhere else.
func (l *RejectLimit) Wait(ctx context.Context, stop <-chan struct{}) error {
	for l.size.Load() >= l.most && l.measure() {
		if l.reached.Send(); l.refuses {
			return l.problem()
		}
		select {
		case <-time.After(time.Second):
		case <-stop:
			return ctx.Err()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// measure reports whether the files that users can move away reach the limit.
func (l *RejectLimit) measure() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	before, size := l.size.Load(), int64(0)
	entries, _ := os.ReadDir(l.dir) // what cannot be read cannot be written either, and the writer says so
	for _, e := range entries {
		if info, err := e.Info(); err == nil && !strings.HasPrefix(e.Name(), ".") {
			size += info.Size()
		}
	}
	l.size.Add(size - before)
	l.full.Store(size >= l.most)
	return size >= l.most
}

// problem says why the inputs wait, if they do.
func (l *RejectLimit) problem() error {
	if !l.full.Load() {
		return nil
	}
	return fmt.Errorf("the rejects in %s have reached the limit of %s, so no more is read: mend their cause and move them away, or raise --max-rejects-size",
		l.dir, humanize.IBytes(uint64(l.most)))
}
