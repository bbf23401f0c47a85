package stdin

import (
	"context"
	"io"
	"sync"
	"time"

	"kayak/inputs/decode"
	"kayak/internal/batch"
	"kayak/internal/wake"
)

const (
	chunkSize = batch.Size
	// maxKept is how much is read ahead of the last checkpoint, unless one row
	// needs more.
	maxKept = 32 * chunkSize
)

type chunk [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// buffer holds a stream from the last checkpoint to where it has been read.
type buffer struct {
	mu     sync.Mutex
	room   *sync.Cond
	grown  wake.Signal
	chunks []*chunk
	first  int64 // the offset of chunks[0]
	size   int64 // the offset of the end
	err    error // that ended the stream

	kept    int64 // the offset of the last checkpoint
	sent    int64 // the offset that the input has reached
	starved bool  // the input has no whole row
}

func newBuffer() *buffer {
	b := &buffer{grown: wake.New()}
	b.room = sync.NewCond(&b.mu)
	return b
}

// fill reads r to its end. A read cannot be interrupted, so it has a goroutine
// of its own.
func (b *buffer) fill(r io.Reader) {
	content, err := decode.Decompress(r)
	if err != nil {
		b.grow(0, err)
		return
	}
	defer content.Close()
	for err == nil {
		var n int
		n, err = content.Read(b.space())
		b.grow(n, err)
	}
}

// space waits until there may be more, and returns where it goes.
func (b *buffer) space() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.size-b.kept >= maxKept && (!b.starved || b.kept < b.sent) {
		b.room.Wait()
	}
	used := b.size - b.first
	if used == int64(len(b.chunks))*chunkSize {
		b.chunks = append(b.chunks, chunks.Get().(*chunk))
	}
	return b.chunks[used/chunkSize][used%chunkSize:]
}

func (b *buffer) grow(n int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.size, b.err, b.starved = b.size+int64(n), err, b.starved && n == 0
	b.grown.Send()
}

// discard lets go of what lies before offset.
func (b *buffer) discard(offset int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.kept = offset; b.first+chunkSize <= offset; b.first += chunkSize {
		chunks.Put(b.chunks[0])
		b.chunks[0], b.chunks = nil, b.chunks[1:]
	}
	b.room.Signal()
}

// reach notes how far the input has sent rows.
func (b *buffer) reach(offset int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent = offset
}

func (b *buffer) unsent() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.size - b.sent
}

// view is the buffer at one moment, as a decode.Source.
type view struct {
	buffer *buffer
	size   int64
	err    error
}

func (b *buffer) view() view {
	b.mu.Lock()
	defer b.mu.Unlock()
	return view{b, b.size, b.err}
}

func (v view) Size() int64 { return v.size }

func (v view) ReadAt(p []byte, offset int64) (n int, _ error) {
	b := v.buffer
	b.mu.Lock()
	defer b.mu.Unlock()
	if offset < b.first {
		return 0, io.ErrNoProgress
	}
	want := int(max(0, min(int64(len(p)), v.size-offset)))
	for n < want {
		at := offset + int64(n) - b.first
		n += copy(p[n:want], b.chunks[at/chunkSize][at%chunkSize:])
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// wait returns when the buffer may hold more than v, at due if that is set, or
// when ctx ends.
func (b *buffer) wait(ctx context.Context, v view, due time.Time) {
	b.mu.Lock()
	b.starved = b.size == v.size
	b.room.Signal()
	b.mu.Unlock()
	var timeout <-chan time.Time
	if !due.IsZero() {
		timeout = time.After(time.Until(due))
	}
	select {
	case <-b.grown:
	case <-timeout:
	case <-ctx.Done():
	}
}
