// Package decode turns the bytes of a file or a pipe into batches.
//
// Each step reads a window at an offset, cuts it after its last whole row and
// returns the new state.Progress. Nothing else is carried from step to step,
// so an idle source holds no buffer and any checkpoint is a place to resume.
package decode

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"golang.org/x/text/encoding"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/schema"
)

// Source is the content of a file or a pipe, decompressed.
type Source interface {
	io.ReaderAt
	// Size is how much there is now, or more if that is not known.
	Size() int64
}

// maxRows bounds a batch of tiny rows, since each may become a far larger reject.
const maxRows = 16 << 10

// End says what may follow the last byte that a source has now.
type End int

// The ends of a source.
const (
	Open   End = iota // more may come, and a last line waits for its newline
	Paused            // more may come in a later run, and a last line is taken if it parses
	Final             // nothing, and what is left is a row or a reject
)

// Decoder reads any number of sources of one format.
type Decoder struct {
	schema.Decoding
	charset encoding.Encoding // nil for UTF-8
	start   *regexp.Regexp    // of multiline
	cut     cutter
}

// cutter gives b the whole rows at the start of w, as rows or as bytes with a
// Decode, and returns their length. It keeps w.data at its length.
type cutter func(b *batch.Batch, w *window, p *state.Progress) (int, error)

// New returns the decoder for settings. Next must not be called for a
// format that is read as a whole file.
func New(settings schema.Decoding) (d *Decoder, err error) {
	d = &Decoder{Decoding: settings}
	if d.charset, err = charset(settings.Charset); err != nil {
		return nil, err
	}
	if settings.Multiline != nil {
		if d.start, err = regexp.Compile(settings.Multiline.Start); err != nil {
			return nil, fmt.Errorf("multiline start: %w", err)
		}
	}
	switch {
	case d.Format == "json":
		d.cut = cutJSON
	case d.Format == "csv":
		d.cut = d.byLine(d.cutCSV)
	case d.joins():
		d.cut = d.byLine(d.cutJoined)
	case d.Format == "text":
		d.cut = d.byLine(cutText)
	case d.Format == "ndjson":
		d.cut = d.byLine(cutNDJSON)
	case !d.IsWholeFile():
		return nil, fmt.Errorf("no decoder for the format %q", d.Format)
	}
	return d, nil
}

// Next fills the empty batch b from src at p, and returns the progress past
// it. If b holds nothing and nothing was passed over, moved is false: src has
// no more to give for now. An error leaves b of no use, and unless it is src's
// own it comes again until the content or the settings change.
func (d *Decoder) Next(b *batch.Batch, src Source, p state.Progress, end End) (next state.Progress, moved bool, err error) {
	if !d.joins() && len(p.Lines)+len(p.Events) > 0 {
		return d.endJoined(b, p)
	}
	for size := batch.Size; ; size = wider(size) {
		next, b.Decode = p, nil
		w, err := d.read(b, src, &next, size, end)
		if err != nil {
			return p, false, err
		}
		b.Start = batch.Position{Offset: w.offset, Line: p.Line}
		n, err := d.cut(b, w, &next)
		if err != nil {
			return p, false, err
		}
		if n == 0 && !w.last && len(b.Rejects) == 0 {
			continue
		}
		if n > 0 {
			next.Offset, next.Line = w.position(n), p.Line+int64(countLines(w.data[:n]))
		}
		w.finish(b, n)
		return next, n+len(b.Rows)+len(b.Rejects) > 0, nil
	}
}

// wider returns the size of the window to try when a row did not fit in size.
func wider(size int) int {
	if size > batch.MaxRowBytes {
		return 2 * size // the text is shorter than its bytes
	}
	return min(4*size, batch.MaxRowBytes+batch.Size)
}

// Expire returns p with its multiline events due now.
func Expire(p state.Progress) state.Progress {
	p.Events = slices.Clone(p.Events)
	for i := range p.Events {
		p.Events[i].Due = time.Now()
	}
	return p
}

// Due returns when Next should be called though the source is unchanged, or
// the zero time.
func Due(p state.Progress) (due time.Time) {
	for _, event := range p.Events {
		if due.IsZero() || event.Due.Before(due) {
			due = event.Due
		}
	}
	return due
}
