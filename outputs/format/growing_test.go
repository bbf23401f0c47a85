package format_test

import (
	"context"
	"io"
	"strings"
	"sync"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
	"kayak/outputs/format"
)

// grudging is a chunk.Growing that grows only as far as it is asked to, and has
// no bytes beyond.
type grudging struct {
	rows string
	mu   sync.Mutex
	size int64
}

func (g *grudging) Await(_ context.Context, size int64) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if size = min(size, int64(len(g.rows))); size > g.size {
		g.size = size + int64(strings.IndexByte(g.rows[size-1:], '\n'))
	}
	return nil
}

func (g *grudging) Size() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.size
}

func (g *grudging) ReadAt(p []byte, at int64) (int, error) {
	return strings.NewReader(g.rows[:g.Size()]).ReadAt(p, at)
}

func TestAGrowingPartGivesTheBytesOfAWholeOne(t *testing.T) {
	usual := generate(t, rowgen.Nested, 10_000)
	even := strings.Repeat(`{"a":"`+strings.Repeat("x", 4087)+`"}`+"\n", 256) // each chunk ends with a row
	for name, c := range map[string]struct {
		rows      string
		encodings []state.Encoding
	}{
		"one row":            {ndjson(`{"a":1}`), everyEncoding()},
		"whole chunks":       {even, everyEncoding()},
		"a late column":      {usual + ndjson(`{"late":1,"id":0.5}`), everyEncoding()},
		"a long last row":    {usual + ndjson(`{"message":"`+strings.Repeat("x", 2<<20)+`"}`), everyEncoding()},
		"several row groups": {strings.Repeat(even, 140), []state.Encoding{asParquet}},
	} {
		for _, enc := range c.encodings {
			t.Run(name+"/"+nameOf(enc), func(t *testing.T) {
				want, columns := encodeAfter(t, enc, c.rows, nil)
				var file rewindable
				var stream strings.Builder
				for _, out := range []io.Writer{&file, &stream} {
					inferred, err := format.Encode(t.Context(), out, enc, &grudging{rows: c.rows, size: int64(strings.IndexByte(c.rows, '\n') + 1)}, nil)
					testkit.Must(t, err)
					sameText(t, string(columns), string(inferred))
				}
				if file.String() != want || stream.String() != want {
					t.Errorf("got %d and %d bytes, want %d", file.Len(), stream.Len(), len(want))
				}
			})
		}
	}
}
