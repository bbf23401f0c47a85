package http

import (
	"math/bits"
	"sync"
	"time"
)

const (
	// A request may hold this much without asking, so nothing can starve the smallest.
	allowance = 16 << 10
	small     = 128 << 10
	medium    = 2 << 20
)

// budget bounds the memory of all requests together. They borrow as their
// bytes arrive, so that a promise of a large body holds nothing.
type budget struct {
	size int

	mu   sync.Mutex
	lent int
	// overdrawn is set while one request borrows outside the budget. It can
	// always finish, so half-read requests never wait on each other for good.
	overdrawn bool
	repaid    signal
}

// ceiling is how full a request that holds this much may make the budget.
// Larger ones must leave room for smaller ones.
func (b *budget) ceiling(held int) int {
	switch {
	case held <= small:
		return b.size
	case held <= medium:
		return b.size / 4 * 3
	}
	return b.size / 2
}

// loan is the memory of one request.
type loan struct {
	budget    *budget
	patience  time.Duration
	held      int
	lent      int // the part of held that the budget counts
	overdrawn bool
}

// borrow waits until the request may hold n more bytes.
func (l *loan) borrow(n int) error {
	if l.held += n; l.held <= allowance || l.overdrawn {
		return nil
	}
	for deadline := time.Now().Add(l.patience); ; {
		repaid, ok := l.try(n)
		if ok {
			return nil
		}
		if !repaid.wait(deadline) {
			return errMemory
		}
	}
}

func (l *loan) try(n int) (repaid signal, ok bool) {
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.lent+n <= b.ceiling(l.held):
		b.lent += n
		l.lent += n
	case !b.overdrawn:
		b.overdrawn, l.overdrawn = true, true
	default:
		if b.repaid == nil {
			b.repaid = make(signal)
		}
		return b.repaid, false
	}
	return nil, true
}

func (l *loan) repay() {
	if l.lent == 0 && !l.overdrawn {
		return
	}
	b := l.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lent -= l.lent
	b.overdrawn = b.overdrawn && !l.overdrawn
	if b.repaid != nil {
		close(b.repaid)
		b.repaid = nil
	}
}

// buffer holds a body. Up to a size, buffers are pooled by powers of two.
type buffer struct{ data []byte }

const largestPooledLog = 20

var buffers [largestPooledLog + 1]sync.Pool

// buffer returns an empty buffer with room for at least size bytes.
func (l *loan) buffer(size int) (*buffer, error) {
	class := bits.Len(uint(size - 1))
	if class <= largestPooledLog {
		size = 1 << class
	}
	if err := l.borrow(size); err != nil {
		return nil, err
	}
	if class <= largestPooledLog {
		if b, ok := buffers[class].Get().(*buffer); ok {
			return b, nil
		}
	}
	return &buffer{make([]byte, 0, size)}, nil
}

func (b *buffer) isPooled() bool { return cap(b.data) <= 1<<largestPooledLog }

// release ends the use of b, but not of the bytes of one that is not pooled.
func (b *buffer) release() {
	if b.isPooled() {
		b.data = b.data[:0]
		buffers[bits.Len(uint(cap(b.data)-1))].Put(b)
	}
}
