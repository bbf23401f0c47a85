package part

import (
	"context"
	"io"
	"math"
	"sync"

	"kayak/internal/state"
)

// growth tells those who read a part's file how far it has been written. Telling
// a nil growth does nothing.
type growth struct {
	mu      sync.Mutex
	changed *sync.Cond
	size    int64
	closed  *state.Part
	dropped bool
}

func newGrowth() *growth {
	g := new(growth)
	g.changed = sync.NewCond(&g.mu)
	return g
}

func (g *growth) change(do func()) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	do()
	g.changed.Broadcast()
}

func (g *growth) reach(size int64)   { g.change(func() { g.size = size }) }
func (g *growth) close(p state.Part) { g.change(func() { g.closed = &p }) }
func (g *growth) drop()              { g.change(func() { g.dropped = true }) }

// Size implements chunk.Part.
func (g *growth) Size() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.size
}

// Await implements chunk.Growing.
func (g *growth) Await(ctx context.Context, size int64) error {
	defer context.AfterFunc(ctx, func() { g.change(func() {}) })()
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.size < size && g.closed == nil && !g.dropped && ctx.Err() == nil {
		g.changed.Wait()
	}
	if g.dropped {
		return errOvertaken
	}
	return ctx.Err()
}

// final waits for the part to close, and returns it as it was then.
func (g *growth) final(ctx context.Context) (state.Part, error) {
	if err := g.Await(ctx, math.MaxInt64); err != nil {
		return state.Part{}, err
	}
	return *g.closed, nil
}

// growingFile is an open part's file as a chunk.Growing.
type growingFile struct {
	io.ReaderAt
	*growth
}
