// Package stream writes the formats that are text, compressed or not.
package stream

import (
	"bufio"
	"context"
	"errors"
	"io"
)

// Layout is the form of a file.
type Layout struct {
	Head, Tail []byte
	// Rows returns the text of one or more whole rows, which end the part if
	// last is set. It may use dst, an empty buffer, and is called concurrently.
	Rows func(dst, rows []byte, last bool) []byte
}

// Write writes rows to w in the given layout.
func Write(ctx context.Context, w io.Writer, compression string, rows *io.SectionReader, l Layout) error {
	if compression != "" && compression != "none" {
		return errors.New("compression is not built yet")
	}
	out := bufio.NewWriterSize(w, 64<<10)
	out.Write(l.Head)
	in := bufio.NewReader(io.NewSectionReader(rows, 0, rows.Size()))
	for left := rows.Size(); left > 0 && ctx.Err() == nil; {
		row, err := in.ReadBytes('\n')
		if err != nil {
			return err
		}
		left -= int64(len(row))
		out.Write(l.Rows(nil, row, left == 0))
	}
	out.Write(l.Tail)
	return errors.Join(ctx.Err(), out.Flush())
}
