package part

import (
	"io"
	"sync/atomic"

	"kayak/internal/parallel"
	"kayak/internal/state"
)

// copyBytes is how much of a part's file is read at once.
const copyBytes = 256 << 10

// prefix is the first bytes of a file, by their checksum.
type prefix struct {
	size int64
	crc  uint32
}

// extend returns the checksum of f's first size bytes, if it begins with p.
func (p prefix) extend(f io.ReaderAt, size int64) (uint32, error) {
	buffer := make([]byte, min(size-p.size, copyBytes))
	for p.size < size {
		piece := buffer[:min(size-p.size, copyBytes)]
		if _, err := f.ReadAt(piece, p.size); err != nil {
			return 0, err
		}
		p = prefix{p.size + int64(len(piece)), state.UpdateCRC(p.crc, piece)}
	}
	return p.crc, nil
}

// beginsWithEach reports whether f can be read and has all the prefixes, which
// grow from an empty one. It checks the stretches between them on all cores.
func beginsWithEach(f io.ReaderAt, prefixes []prefix) bool {
	var differs atomic.Bool
	parallel.For(len(prefixes)-1, func(i int) {
		if crc, err := prefixes[i].extend(f, prefixes[i+1].size); err != nil || crc != prefixes[i+1].crc {
			differs.Store(true)
		}
	})
	return !differs.Load()
}
