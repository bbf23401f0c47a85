// Package part makes parts of an output's rows: it appends them to a file on
// disk, rotates and names that, and publishes it to a destination.
package part

import (
	"sort"
	"time"

	"kayak/internal/batch"
	"kayak/schema"
)

// Rotation holds the triggers that close a part. The first one reached wins,
// and zero turns one off.
type Rotation struct {
	MaxRows  int64
	MaxBytes int64
	Interval time.Duration
}

// NewRotation converts a rotate block, which may be nil.
func NewRotation(r *schema.Rotate) Rotation {
	if r == nil {
		return Rotation{}
	}
	return Rotation{MaxRows: r.MaxRows, MaxBytes: r.MaxBytes, Interval: schema.Seconds(r.IntervalSecs)}
}

// Full reports whether a part with that many rows and bytes must close.
func (r Rotation) Full(rows, bytes int64) bool {
	return r.MaxRows > 0 && rows >= r.MaxRows || r.MaxBytes > 0 && bytes >= r.MaxBytes
}

// Due returns when a part that opened then must close, or the zero time.
func (r Rotation) Due(opened time.Time) time.Time {
	if r.Interval <= 0 {
		return time.Time{}
	}
	return opened.Add(r.Interval)
}

// Fit returns the end of the run of b's rows, from the row first on, that goes
// into a part which has that many rows and bytes already. The run includes the
// row that fills the part.
func (r Rotation) Fit(b *batch.Batch, first int, rows, bytes int64) int {
	if b.Whole {
		return len(b.Rows)
	}
	return first + 1 + sort.Search(len(b.Rows)-first-1, func(i int) bool {
		return r.Full(rows+int64(i+1), bytes+int64(b.SliceLen(first, first+i+1)))
	})
}
