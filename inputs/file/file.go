// Package file follows the files that a pipeline's globs match.
//
// A tracker keeps a cursor for each file and works out, at each scan, what
// became of it: see scan.go and lineage.go. The tail in tail.go gives the files
// turns at being read, and sends each change of a cursor with the rows that
// it stands for.
package file

import (
	"math"
	"sync/atomic"
	"syscall"

	"kayak/internal/notify"
)

// Shared is what the file inputs of all pipelines have in common.
type Shared struct {
	hub *notify.Hub
	// handles is how many more files may stay open between turns. An open file
	// can be drained after it is deleted, and any other is opened for each turn.
	handles atomic.Int64
	timing  timing
}

// NewShared is called once in a process.
func NewShared(hub *notify.Hub) *Shared {
	const reserved = 64 // with half of the rest, for outputs and sockets
	s := &Shared{hub: hub, timing: usualTiming}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil {
		s.handles.Store(max(0, int64(min(limit.Cur, math.MaxInt32))-reserved) / 2)
	}
	return s
}

func (s *Shared) takeHandle() bool {
	if s.handles.Add(-1) < 0 {
		s.handles.Add(1)
		return false
	}
	return true
}
