package outputs

import (
	"context"
	"log/slog"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
)

// Writer is an output as its pipeline sees it. It is made from the output's
// record in a checkpoint, and holds exactly the rows that the record describes.
//
// One goroutine calls all methods but Publish and Status. After an error from any of
// them, or from a Commit, the pipeline closes the writer and makes a new one
// from the last checkpoint.
type Writer interface {
	// Append adds the rows of b, and keeps no reference to it.
	Append(b *batch.Batch, now time.Time) error
	// Rotate closes the parts that are due by now.
	Rotate(now time.Time) error
	// Finish closes every part. complete says that all inputs were read to their end.
	Finish(complete bool) error
	// Prepare takes a snapshot for the next checkpoint. It is not called again
	// until that commit has ended.
	Prepare() Commit
	Status() Status
	// Publish stores closed parts, trying again after each failure, until ctx
	// ends. It returns early only with an error that wraps state.ErrNeedsRepair.
	Publish(ctx context.Context) error
	// Close lets go of the writer's files, once all else has returned.
	Close()
}

// Commit is a writer's share in one checkpoint. Its functions run on another
// goroutine, while appending goes on.
type Commit struct {
	Record state.Output
	// Gaps are the losses found since the last commit.
	Gaps []state.Gap
	// Sync makes all that Record describes durable, and checks that it is in place.
	Sync func() error
	// Saved acts on what the checkpoint now allows, such as taking a name.
	Saved func() error
}

// Status is what a pipeline steers by.
type Status struct {
	Due     time.Time // when Rotate next has work; zero if never
	Full    bool      // the backlog is at its limit, so inputs must wait
	Busy    bool      // it is publishing many parts to a working disk, and should catch up first
	Pending bool      // there are closed parts that Publish will store
	Err     error     // why the last attempt to publish failed, until one succeeds
}

// Earliest returns the sooner of two due times, taking zero for never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Env is what a pipeline gives its writers.
type Env struct {
	// Changed asks for a checkpoint soon. Any goroutine may call it, and it never blocks.
	Changed func()
	// Attempted, if set, is told how each attempt to publish a part went.
	Attempted func(took time.Duration, err error)
	Log       *slog.Logger
}
