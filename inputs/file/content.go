package file

import (
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"kayak/inputs/decode"
	"kayak/internal/batch"
)

// content is what a file holds, decompressed. It is of no use once closed.
type content interface {
	decode.Source
	io.Closer
}

// newContent returns that of the first size bytes of f.
func newContent(f *os.File, size int64) content {
	raw := io.NewSectionReader(f, 0, size)
	magic := make([]byte, decode.MagicSize)
	if n, _ := raw.ReadAt(magic, 0); decode.IsCompressed(magic[:n]) { // an error comes again at the next read
		return &inflated{raw: raw}
	}
	return plain{raw}
}

type plain struct{ *io.SectionReader }

func (plain) Close() error { return nil }

// inflated is the content of a compressed file. It is quick for reads that go
// forward, and keeps enough behind them to take a fingerprint.
type inflated struct {
	raw    *io.SectionReader
	stream io.ReadCloser
	// err is why the stream ended. ReadAt leaves damage to be found here, so
	// that the rows before it can be read.
	err    error
	head   []byte
	buffer []byte
	offset int64 // of buffer
}

func (z *inflated) Size() int64 { return math.MaxInt64 }

func (z *inflated) ReadAt(p []byte, offset int64) (int, error) {
	if offset == 0 && len(p) <= len(z.head) {
		return copy(p, z.head), nil
	}
	if offset < z.offset || z.stream == nil && z.err == nil {
		z.rewind()
	}
	for z.err == nil && z.offset+int64(len(z.buffer)) < offset+int64(len(p)) {
		z.fill(offset-markSize, offset+int64(len(p)))
	}
	n := copy(p, z.buffer[min(offset-z.offset, int64(len(z.buffer))):])
	var failed *os.PathError
	switch {
	case n == len(p):
		return n, nil
	case errors.As(z.err, &failed):
		return n, z.err
	}
	return n, io.EOF
}

func (z *inflated) rewind() {
	z.Close()
	*z = inflated{raw: io.NewSectionReader(z.raw.Outer())}
	if stream, err := decode.Decompress(z.raw); err != nil {
		z.err = err
	} else {
		z.stream = stream
	}
}

// fill drops what lies before from, and reads on towards to.
func (z *inflated) fill(from, to int64) {
	if drop := min(from-z.offset, int64(len(z.buffer))); drop > 0 {
		z.buffer, z.offset = z.buffer[:copy(z.buffer, z.buffer[drop:])], z.offset+drop
	}
	have := len(z.buffer)
	want := int(min(to-z.offset-int64(have), batch.Size))
	z.buffer = slices.Grow(z.buffer, want)
	n, err := z.stream.Read(z.buffer[have : have+want])
	z.buffer, z.err = z.buffer[:have+n], err
	z.head = append(z.head, z.buffer[have:][:min(n, markSize-len(z.head))]...)
}

// unread is how much of the file the stream has yet to take.
func (z *inflated) unread() int64 {
	taken, _ := z.raw.Seek(0, io.SeekCurrent) // cannot fail
	return z.raw.Size() - taken
}

func (z *inflated) Close() error {
	if z.stream == nil {
		return nil
	}
	return z.stream.Close()
}
