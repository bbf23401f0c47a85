// Package chunk cuts a part into runs of whole rows, and works on them on all
// cores with their order kept.
package chunk

import (
	"context"
	"io"
	"math"
)

// Part is checked ndjson.
type Part interface {
	io.ReaderAt
	Size() int64
}

// Growing is a Part that is still being written. It is never empty, and at each
// Size that it reports it ends with a whole row.
type Growing interface {
	Part
	// Await returns once the part has that size, or will grow no more.
	Await(ctx context.Context, size int64) error
}

// Range stands for the rows that start from From to just before To. Ranges
// that meet hold each row once, wherever they were cut.
type Range struct{ From, To int64 }

// End is the To of a range that goes to the end of its part.
const End = math.MaxInt64

// Within returns r cut off at the end of the part, and whether no row starts
// after it. For a part that is growing, it waits until that is certain.
func (r Range) Within(ctx context.Context, part Part) (_ Range, last bool, err error) {
	if g, ok := part.(Growing); ok {
		if err := g.Await(ctx, min(r.To, End-1)+1); err != nil {
			return r, false, err
		}
	}
	size := part.Size()
	return Range{min(r.From, size), min(r.To, size)}, size <= r.To, ctx.Err()
}

// Len returns the distance from From to To.
func (r Range) Len() int64 { return r.To - r.From }

// Step returns the i'th of the steps of that size through r. Past r's end it is empty.
func (r Range) Step(i int, size int64) Range {
	from := min(r.From+int64(i)*size, r.To)
	return Range{from, min(from+size, r.To)}
}

// Chunk is a range that one worker takes.
type Chunk struct {
	Range
	Last bool // of its part
}

// A Cut returns a part's i'th chunk, or false if there are no more. Its answers
// do not depend on how far the part had grown when it was asked.
type Cut func(ctx context.Context, i int) (_ Chunk, ok bool, _ error)

// Every cuts a range of a part into chunks of a size. The first may be empty.
func Every(size int64, part Part, r Range) Cut {
	return func(ctx context.Context, i int) (Chunk, bool, error) {
		step, last, err := r.Step(i, size).Within(ctx, part)
		return Chunk{step, last}, i == 0 || step.Len() > 0, err
	}
}
