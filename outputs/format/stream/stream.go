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

// Converter appends the text of whole rows, which begin the part if first is set.
type Converter func(dst, rows []byte, first bool) ([]byte, error)

// Layout is the form of a file.
type Layout struct {
	Head, Tail []byte
	// NewConverter is called once for each goroutine. Without it, the file is
	// just the rows as they are.
	NewConverter func() Converter
	// ChunkSize replaces the default, for text that may be far longer than its rows.
	ChunkSize int64
}

// Write writes rows to w in the given layout, with gzip, zstd or no compression.
func Write(ctx context.Context, w io.Writer, compression string, rows chunk.Part, l Layout) error {
	out, err := newSink(w, compression)
	if err != nil {
		return err
	}
	defer out.release()

	cut := chunk.Every(cmp.Or(l.ChunkSize, ChunkSize), rows, chunk.Range{To: chunk.End})
	err = chunk.InOrder(ctx, cut, chunk.Workers(), func() chunk.Worker {
		w := &worker{layout: l, out: out, reader: chunk.Reader{Part: rows}}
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
	reader  chunk.Reader
	piece   piece
}

func (w *worker) Work(_ context.Context, c chunk.Chunk) error {
	rows, err := w.reader.Read(c.Range)
	if err != nil {
		return err
	}
	p := &w.piece
	p.first, p.last = c.From == 0, c.Last
	if w.convert == nil {
		p.text = rows
		return w.out.prepare(p)
	}
	p.text = p.text[:0]
	if p.first {
		p.text = append(p.text, w.layout.Head...)
	}
	if p.text, err = w.convert(p.text, rows, p.first); err != nil {
		return err
	}
	if p.last {
		p.text = append(p.text, w.layout.Tail...)
	}
	return w.out.prepare(p)
}

func (w *worker) Emit() error { return w.out.write(&w.piece) }
