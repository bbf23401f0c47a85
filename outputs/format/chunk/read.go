// Package chunk cuts a part into runs of whole rows, and works on them on all
// cores with their order kept.
package chunk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// overrun is how far to read past a range in the hope of ending its last row.
const overrun = 4 << 10

// Range stands for the rows that start from From to just before To. Ranges
// that meet hold each row once, wherever they were cut.
type Range struct{ From, To int64 }

// Count returns how many pieces of at most size bytes r makes: at least one.
func (r Range) Count(size int) int {
	return int(max(1, (r.To-r.From+int64(size)-1)/int64(size)))
}

// Piece returns the i'th of n equal pieces of r.
func (r Range) Piece(i, n int) Range {
	size := (r.To - r.From + int64(n) - 1) / int64(n)
	return Range{min(r.From+int64(i)*size, r.To), min(r.From+int64(i+1)*size, r.To)}
}

// Reader reads ranges of a part into a buffer that it reuses.
type Reader struct {
	Part *io.SectionReader
	buf  []byte
}

// Read returns the rows of r, each with its newline, and whether they end the
// part. They are good until the next Read.
func (c *Reader) Read(r Range) (rows []byte, last bool, err error) {
	if r.From >= r.To {
		return nil, false, nil
	}
	// A row starts after a newline, so look one byte back.
	base := max(r.From-1, 0)
	c.buf = c.buf[:0]
	if err := c.fill(base, r.To+overrun); err != nil {
		return nil, false, err
	}
	start, end := 0, int(r.To-1-base)
	if r.From > 0 {
		if start = bytes.IndexByte(c.buf[:end], '\n') + 1; start == 0 {
			return nil, false, nil
		}
	}
	for {
		if n := bytes.IndexByte(c.buf[end:], '\n'); n >= 0 {
			end += n + 1
			return c.buf[start:end], base+int64(end) == c.Part.Size(), nil
		}
		end = len(c.buf)
		read := base + int64(end)
		if read == c.Part.Size() {
			return nil, false, errors.New("the staged part ends inside a row")
		}
		if err := c.fill(base, read+(read-r.To)); err != nil {
			return nil, false, err
		}
	}
}

// fill extends the buffer, which starts at base in the part, up to end.
func (c *Reader) fill(base, end int64) error {
	have, want := len(c.buf), int(min(end, c.Part.Size())-base)
	c.buf = slices.Grow(c.buf, want-have)[:want]
	if n, err := c.Part.ReadAt(c.buf[have:], base+int64(have)); n < want-have {
		return fmt.Errorf("read the staged part: %w", err)
	}
	return nil
}
