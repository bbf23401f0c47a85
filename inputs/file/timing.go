package file

import "time"

// timing holds how long the tail waits for what it cannot be told.
type timing struct {
	// slowPoll is the time between scans while notices come, and fastPoll
	// while they do not.
	slowPoll, fastPoll time.Duration
	// settle is how long a tool may take from one step of a rotation to the
	// next, such as from a copy to the truncation.
	settle time.Duration
	// finish is how long a rotated file must be quiet before its last line is
	// taken without a newline.
	finish time.Duration
	// deleted and moved are how long an open file that has no known name must
	// be quiet before it is closed.
	deleted, moved time.Duration
}

var usualTiming = timing{
	slowPoll: 10 * time.Second,
	fastPoll: 250 * time.Millisecond,
	settle:   2 * time.Second,
	finish:   5 * time.Second,
	deleted:  time.Second,
	moved:    time.Minute,
}

const (
	// clockTick is how far a file's times may lag behind the clock.
	clockTick = 20 * time.Millisecond
	// maxLooks bounds the looks at a directory that never keeps still.
	maxLooks = 8
)

// A cursor outlives its file, which may be on a volume that is not mounted.
const (
	keepGone = 7 * 24 * time.Hour
	maxGone  = 10_000
)
