package file

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"kayak/internal/state"
)

// markSize is the length of a fingerprint's head, and of its tail.
const markSize = 4 << 10

var marks = sync.Pool{New: func() any { return new([markSize]byte) }}

// fingerprint returns that of the first length bytes of c, or of all its head
// if it is shorter than that.
func fingerprint(c io.ReaderAt, length int64) (state.Fingerprint, error) {
	buffer := marks.Get().(*[markSize]byte)
	defer marks.Put(buffer)
	head, err := readMark(c, buffer, min(length, markSize))
	f := state.Fingerprint{Length: int64(len(head)), FirstLength: len(head), Head: checksum(head)}
	if n := bytes.IndexByte(head, '\n'); n >= 0 {
		f.FirstLength = n + 1
	}
	f.First, f.Tail = checksum(head[:f.FirstLength]), f.Head
	if err != nil || len(head) < markSize || length == markSize {
		return f, err
	}
	tail, err := readMark(c, buffer, length)
	f.Length, f.Tail = length, checksum(tail)
	return f, err
}

// likeness is how some content compares with a fingerprint.
type likeness int

const (
	different likeness = iota
	shorter            // it starts alike, and ends before the fingerprint does
	same               // it holds all that the fingerprint covers, and perhaps more
)

func compare(c io.ReaderAt, f state.Fingerprint) (likeness, error) {
	buffer := marks.Get().(*[markSize]byte)
	defer marks.Put(buffer)
	head, err := readMark(c, buffer, min(f.Length, markSize))
	if err != nil {
		return different, err
	}
	if like := compareHead(head, f); like != same || f.Length <= markSize {
		return like, nil
	}
	tail, err := readMark(c, buffer, f.Length)
	switch {
	case err == nil && len(tail) < markSize:
		return shorter, nil
	case err == nil && checksum(tail) == f.Tail:
		return same, nil
	}
	return different, err
}

// compareHead is compare for the head of some content, and the head of f.
func compareHead(head []byte, f state.Fingerprint) likeness {
	switch length := int(min(f.Length, markSize)); {
	case len(head) < f.FirstLength || checksum(head[:f.FirstLength]) != f.First:
		return different
	case len(head) < length:
		return shorter
	case checksum(head[:length]) != f.Head:
		return different
	}
	return same
}

// readMark returns as much as c has of the markSize bytes before end.
func readMark(c io.ReaderAt, buffer *[markSize]byte, end int64) ([]byte, error) {
	size := min(end, markSize)
	n, err := c.ReadAt(buffer[:size], end-size)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

func checksum(data []byte) uint32 { return state.UpdateCRC(0, data) }
