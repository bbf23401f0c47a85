package batch

import (
	"bytes"
	"fmt"
	"slices"

	"kayak/internal/jsonrow"
)

// ErrTooLong is the reason for rejecting a row past MaxRowBytes.
var ErrTooLong = fmt.Errorf("the row is longer than the limit of %d MiB", MaxRowBytes>>20)

// DecodeNDJSON is the Decode of ndjson. It checks each line of b.Data in
// place, skips blank lines, and rejects bad ones. The last line needs no newline.
func DecodeNDJSON(b *Batch) {
	if len(b.Data) > 0 && b.Data[len(b.Data)-1] != '\n' {
		b.Data = append(b.Data, '\n')
	}
	data := b.Data
	b.Data = data[:0]
	for offset, line := 0, 0; offset < len(data); line++ {
		n, err := b.Checker.Line(data[offset:], b.nextOutline())
		row := data[offset : offset+n]
		for len(row) > 0 && row[len(row)-1] == '\r' {
			row = row[:len(row)-1]
		}
		switch {
		case err == nil && len(row) <= MaxRowBytes:
			b.keep(row, offset, line)
		case len(bytes.Trim(row, " \t\r")) == 0:
		case len(row) > MaxRowBytes:
			b.Reject(row, offset, line, ErrTooLong.Error())
		default:
			b.Reject(row, offset, line, err.Error())
		}
		offset += n + 1
	}
}

// nextOutline returns an empty outline for the row that may be added next, or
// nil if none is wanted. Rows so small that there are more gain little from one.
func (b *Batch) nextOutline() *jsonrow.Outline {
	const maxOutlines = 8192
	n := len(b.Rows)
	if !b.Outline || n >= maxOutlines {
		return nil
	}
	b.outlines = slices.Grow(b.outlines[:n], 1)[:n+1]
	b.outlines[n].Reset()
	return &b.outlines[n]
}
