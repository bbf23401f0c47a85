// Package inputs defines what a pipeline needs of a source of rows. Each kind
// of source has a package below this one.
package inputs

import (
	"context"
	"log/slog"

	"kayak/internal/batch"
	"kayak/internal/state"
)

// Input is a source of rows. A pipeline makes new ones each time that it
// starts, and runs each once.
type Input interface {
	// Run sends batches until the input ends or ctx does, and then returns nil.
	// An error makes the pipeline start again from its checkpoint, unless it
	// wraps state.ErrNeedsRepair.
	Run(ctx context.Context, sink Sink) error
	// Lag is the number of bytes known to wait unread. Any goroutine may ask.
	Lag() int64
}

// Syncer is an Input that keeps files of its own, which its cursors describe.
type Syncer interface {
	// Sync makes durable all that the calls of Advance so far have recorded. The
	// pipeline calls it before it saves each checkpoint, also after Run has
	// returned, and while later calls of Advance go on.
	Sync() error
}

// Troubled is an Input that carries on when some of its sources cannot be read.
type Troubled interface {
	// Problem says why they cannot, or is nil. Any goroutine may ask.
	Problem() error
}

// Counted is an Input that knows its lag in records, and not in bytes.
type Counted interface {
	// LagRecords is how many are known to wait unread. Any goroutine may ask.
	LagRecords() int64
}

// Sink is a pipeline, as its inputs see it. It is safe for concurrent use.
type Sink interface {
	// Send hands b over, waiting while the pipeline is behind. Batches land in
	// the order sent. Send fails only if ctx ends first, and then the batch is
	// still the caller's.
	Send(ctx context.Context, b *batch.Batch) error
}

// Env is what a pipeline tells its inputs when it starts.
type Env struct {
	// Cursors is the input's own copy of those in the checkpoint.
	Cursors state.Cursors
	// Run is random, and the same for as long as this process lives.
	Run string
	// Once asks the input to end when it has read what there is now.
	Once bool
	// StateDir is absolute. No input reads from it by way of a glob.
	StateDir string
	// Dir is the pipeline's own directory there, for a Syncer's files.
	Dir string
	Log *slog.Logger
}
