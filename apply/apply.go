// Package apply runs declared pipelines, and keeps them as the declarations say.
package apply

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/schema"
)

// ErrRefused says that the declarations have errors, which have been printed.
var ErrRefused = errors.New("the declarations were refused")

// Options say what to run, and where.
type Options struct {
	Dir     string // of the declarations
	Schema  schema.Options
	Sandbox sandbox.Sandbox
	State   state.Dir

	// Once reads the inputs to their end instead of following them.
	Once bool
	// ShutdownTimeout is how long a stop may wait for parts to be published.
	ShutdownTimeout time.Duration
	// Listen, if set, is the address of /metrics, /healthz and /readyz.
	Listen string
	// MaxRejects is the size of a pipeline's rejects at which its inputs wait.
	MaxRejects int64
	// Reload asks for the declarations to be read again.
	Reload <-chan os.Signal
	// Progress, if set, is told a few times a second how far the inputs are.
	Progress func(read, unread int64)

	Stdin io.Reader
	Plans Printer // takes each plan
	Logs  Printer // takes logs and errors
}

// Summary counts what one call of Run did.
type Summary struct {
	Rows     int64 // read, and not rejected
	Bytes    int64 // of those rows, as they were read
	Filtered int64 // of those rows
	Parts    int64 // published
	Rejected int64
	// RejectDirs are the directories that took rejects.
	RejectDirs []string
}

// Run plans the declarations and runs them, until ctx ends or, under Once, the
// inputs do. It then closes and publishes every part.
//
// The summary is nil if nothing was started, and then nothing was written
// unless the disk itself failed. An error says what was not landed.
func Run(ctx context.Context, opts Options) (*Summary, error) {
	r, err := newReconciler(opts)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.start(ctx); err != nil {
		return nil, r.host.redactError(err)
	}
	stopReporting := r.startReporting()
	defer stopReporting()
	r.host.monitor.SetRunning(true)
	if opts.Once {
		r.await(ctx)
	} else {
		r.watch(ctx)
	}
	r.host.monitor.SetRunning(false)
	summary, err := r.shutDown()
	if err == nil && opts.Once && ctx.Err() != nil {
		err = errors.New("stopped by a signal before the end of the inputs: run it again to land the rest")
	}
	return summary, r.host.redactError(err)
}
