// Package stream writes the formats that are text, compressed or not.
package stream

import (
	"cmp"
	"context"
	"io"

	"kayak/outputs/format/chunk"
)

// ChunkSize is how many bytes of rows are turned into text at once: few enough
// to stay in a core's cache, and enough to compress well alone.
const ChunkSize = 512 << 10

// Converter appends the text of whole rows, which end the part if last is set.
type Converter func(dst, rows []byte, last bool) ([]byte, error)

// Layout is the form of a file.
type Layout struct {
	Head, Tail []byte
	// NewConverter is called once for each goroutine. Without it, the file is
	// just the rows as they are.
	NewConverter func() Converter
	// ChunkSize replaces the default, for text that may be far longer than its rows.
	ChunkSize int
}

// Write writes rows to w in the given layout, with gzip, zstd or no compression.
func Write(ctx context.Context, w io.Writer, compression string, rows *io.SectionReader, l Layout) error {
	out, err := newSink(w, compression)
	if err != nil {
		return err
	}
	defer out.release()

	all := chunk.Range{To: rows.Size()}
	count := all.Count(cmp.Or(l.ChunkSize, ChunkSize))
	err = chunk.InOrder(ctx, count, chunk.Workers(), func() chunk.Worker {
		w := &worker{layout: l, out: out, all: all, count: count, reader: chunk.Reader{Part: rows}}
		if l.NewConverter != nil {
			w.convert = l.NewConverter()
		}
		return w
	})
	if err != nil {
		return err
	}
	return out.finish()
}

type worker struct {
	layout  Layout
	convert Converter
	out     sink
	all     chunk.Range
	count   int
	reader  chunk.Reader
	piece   piece
}

func (w *worker) Work(_ context.Context, i int) error {
	rows, last, err := w.reader.Read(w.all.Piece(i, w.count))
	if err != nil {
		return err
	}
	p := &w.piece
	p.first, p.last = i == 0, i == w.count-1
	if w.convert == nil {
		p.text = rows
		return w.out.prepare(p)
	}
	p.text = p.text[:0]
	if p.first {
		p.text = append(p.text, w.layout.Head...)
	}
	if p.text, err = w.convert(p.text, rows, last); err != nil {
		return err
	}
	if p.last {
		p.text = append(p.text, w.layout.Tail...)
	}
	return w.out.prepare(p)
}

func (w *worker) Emit() error { return w.out.write(&w.piece) }
