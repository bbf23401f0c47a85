package pipeline

import (
	"context"
	"sync/atomic"
)

// gate holds batches back while a backlog is full. It stands before the queue,
// since a batch there is no longer its sender's to give up on.
type gate struct {
	opened atomic.Pointer[chan struct{}] // nil while the gate is open
}

// set shuts or opens the gate. Calls must not overlap.
func (g *gate) set(shut bool) {
	switch opened := g.opened.Load(); {
	case shut && opened == nil:
		g.opened.Store(new(make(chan struct{})))
	case !shut && opened != nil:
		g.opened.Store(nil)
		close(*opened)
	}
}

// pass waits until the gate is open.
func (g *gate) pass(ctx context.Context) error {
	for opened := g.opened.Load(); opened != nil; opened = g.opened.Load() {
		select {
		case <-*opened:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
