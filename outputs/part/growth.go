package part

import (
	"context"
	"io"
	"math"
	"sync"
)

// stretchBytes is how much of a followed part one core checks at a time.
const stretchBytes = 16 << 20

// growth tells those who read a part's file how far it has been written. Telling
// a nil growth does nothing.
type growth struct {
	mu      sync.Mutex
	changed *sync.Cond
	written prefix
	earlier []prefix // a stretch apart
	closed  bool
	dropped bool
}

func newGrowth() *growth {
	g := &growth{earlier: []prefix{{}}}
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

func (g *growth) reach(written prefix) {
	g.change(func() {
		if g.written.size-g.earlier[len(g.earlier)-1].size >= stretchBytes {
			g.earlier = append(g.earlier, g.written)
		}
		g.written = written
	})
}

func (g *growth) close() { g.change(func() { g.closed = true }) }
func (g *growth) drop()  { g.change(func() { g.dropped = true }) }

// Size implements chunk.Part.
func (g *growth) Size() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.written.size
}

// Await implements chunk.Growing.
func (g *growth) Await(ctx context.Context, size int64) error {
	defer context.AfterFunc(ctx, func() { g.change(func() {}) })()
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.written.size < size && !g.closed && !g.dropped && ctx.Err() == nil {
		g.changed.Wait()
	}
	if g.dropped {
		return errOvertaken
	}
	return ctx.Err()
}

// verify waits for the part to close, and fails unless f holds all that was written.
func (g *growth) verify(ctx context.Context, f io.ReaderAt) error {
	if err := g.Await(ctx, math.MaxInt64); err != nil {
		return err
	}
	if !beginsWithEach(f, append(g.earlier, g.written)) {
		return ErrDisturbed
	}
	return nil
}

// growingFile is an open part's file as a chunk.Growing.
type growingFile struct {
	io.ReaderAt
	*growth
}
