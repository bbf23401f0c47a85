package chunk

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

// overrun is how far to read past a range in the hope of ending its last row.
const overrun = 4 << 10

// Reader reads ranges of a part into a buffer that it reuses.
type Reader struct {
	Part Part
	buf  []byte
}

// Read returns the rows of r, which lies within the part, each with its
// newline. They are good until the next Read.
func (c *Reader) Read(r Range) ([]byte, error) {
	if r.From >= r.To {
		return nil, nil
	}
	// A row starts after a newline, so look one byte back.
	base, size := max(r.From-1, 0), c.Part.Size()
	c.buf = c.buf[:0]
	if err := c.fill(base, min(r.To+overrun, size)); err != nil {
		return nil, err
	}
	start, end := 0, int(r.To-1-base)
	if r.From > 0 {
		if start = bytes.IndexByte(c.buf[:end], '\n') + 1; start == 0 {
			return nil, nil
		}
	}
	for {
		if n := bytes.IndexByte(c.buf[end:], '\n'); n >= 0 {
			return c.buf[start : end+n+1], nil
		}
		end = len(c.buf)
		read := base + int64(end)
		if read == size {
			return nil, errors.New("the staged part ends inside a row")
		}
		if err := c.fill(base, min(read+(read-r.To), size)); err != nil {
			return nil, err
		}
	}
}

// fill extends the buffer, which starts at base in the part, up to end.
func (c *Reader) fill(base, end int64) error {
	have, want := len(c.buf), int(end-base)
	c.buf = slices.Grow(c.buf, want-have)[:want]
	if n, err := c.Part.ReadAt(c.buf[have:], base+int64(have)); n < want-have {
		return fmt.Errorf("read the staged part: %w", err)
	}
	return nil
}
