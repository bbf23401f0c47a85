package chunk

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Worker handles one chunk at a time, in two steps.
type Worker interface {
	// Work runs beside that of other workers.
	Work(context.Context, Chunk) error
	// Emit follows Work. It runs alone, and in the order of the chunks.
	Emit() error
}

// Workers returns how many workers keep the cores busy when some time is spent
// waiting to emit. It is capped, since each holds a chunk.
func Workers() int { return min(runtime.GOMAXPROCS(0)+1, 16) }

// InOrder handles each chunk with at most the given number of workers. It stops
// at the first error, and leaves nothing running. newWorker may run beside other
// workers.
func InOrder(ctx context.Context, cut Cut, workers int, newWorker func() Worker) error {
	turns := make([]chan struct{}, workers)
	for k := range turns {
		turns[k] = make(chan struct{}, 1)
	}
	group, ctx := errgroup.WithContext(ctx)
	for k := range turns {
		if k == 0 {
			turns[k] <- struct{}{}
		}
		group.Go(func() (err error) {
			defer catch(&err)
			worker := sync.OnceValue(newWorker) // here, so that workers share no cache line
			for i := k; ; i += len(turns) {
				chunk, ok, err := cut(ctx, i)
				if !ok || err != nil {
					return err
				}
				if err := worker().Work(ctx, chunk); err != nil {
					return err
				}
				select {
				case <-turns[k]:
				case <-ctx.Done():
					return ctx.Err()
				}
				if err := worker().Emit(); err != nil {
					return err
				}
				turns[(k+1)%len(turns)] <- struct{}{}
			}
		})
	}
	return group.Wait()
}

// catch keeps one damaged part from ending the process. Workers trust that rows
// are checked, and run off the end of their buffer if a disk has changed them.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the staged part is not valid ndjson: %v", cause)
	}
}
