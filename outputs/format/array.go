package format

import (
	"bytes"

	"kayak/internal/batch"
	"kayak/outputs/format/stream"
)

// A file is one JSON array, with each row and each bracket on a line of its own.
const arrayHead, arrayTail = "[", "\n]\n"

var arrayLayout = stream.Layout{Head: []byte(arrayHead), Tail: []byte(arrayTail), NewConverter: func() stream.Converter {
	return func(dst, rows []byte, first bool) ([]byte, error) { return appendElements(dst, rows, first), nil }
}}

func passElements(scratch *[]byte, b *batch.Batch, i, j int, first bool) []byte {
	dst := (*scratch)[:0]
	if first {
		dst = append(dst, arrayHead...)
	}
	*scratch = appendElements(dst, b.Slice(i, j), first)
	return *scratch
}

// appendElements leaves the last line open, since a comma may yet follow.
func appendElements(dst, rows []byte, first bool) []byte {
	for row := range bytes.Lines(rows) {
		if !first {
			dst = append(dst, ',')
		}
		dst, first = append(append(dst, '\n'), row[:len(row)-1]...), false
	}
	return dst
}
