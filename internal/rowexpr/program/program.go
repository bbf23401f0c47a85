// Package program does to each row all that lies between an input and the
// outputs: filters and maps, then the outputs' screens, then their partitions.
// A row goes through all of them before the next one does, so one that fails
// anywhere is rejected as it came.
package program

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/rowexpr"
)

// maxGrowthBytes bounds what maps may add to one batch.
const maxGrowthBytes = 256 << 20

var (
	errTooLong  = fmt.Errorf("%w once it is mapped", batch.ErrTooLong)
	errTooLarge = fmt.Errorf("the maps add more than %d MiB to one batch of rows: add less to each, or send fewer at once", maxGrowthBytes>>20)
)

// Program is what one pipeline does to its rows. Set its fields before the first Run.
type Program struct {
	Steps []Step
	// Screens refuse the rows that some output cannot hold.
	Screens       []func(row []byte) error
	Partitionings []Partitioning

	workers sync.Pool
}

// IsEmpty reports whether Run would only decode.
func (p *Program) IsEmpty() bool { return len(p.Steps)+len(p.Screens)+len(p.Partitionings) == 0 }

// Run decodes and rewrites a batch, and sets its Partitions. It is safe for concurrent use.
func (p *Program) Run(b *batch.Batch) {
	if p.IsEmpty() {
		decode(b)
		return
	}
	w, ok := p.workers.Get().(*worker)
	if !ok {
		w = p.newWorker()
	}
	w.run(b)
	p.workers.Put(w)
}

func decode(b *batch.Batch) {
	if b.Decode != nil {
		b.Decode(b)
	}
}

// A stage returns the row that goes on, which is nil if none does.
type stage func(row []byte) ([]byte, error)

// worker is a Program made ready for one batch at a time.
type worker struct {
	stages      []stage
	readers     []*rowexpr.Reader
	current     *rowexpr.Reader // nil until a stage has read the row as it now is
	folders     []*folders
	edited      bool // by a stage so far
	outlined    bool // a reader sees the row before any stage edits it
	readsSource bool

	record  func(batch.Row)  // sets the source, if each row of the batch has its own
	outline *jsonrow.Outline // of the row at hand, as it came
	grown   int              // bytes that the stages have added to the batch
}

func (p *Program) newWorker() *worker {
	w := new(worker)
	for _, step := range p.Steps {
		step.addTo(w)
	}
	for _, screen := range p.Screens {
		w.stages = append(w.stages, func(row []byte) ([]byte, error) { return row, screen(row) })
	}
	for _, partitioning := range p.Partitionings {
		partitioning.addTo(w)
	}
	w.readsSource = slices.ContainsFunc(w.readers, (*rowexpr.Reader).ReadsSource)
	return w
}

// reader returns one that has the row as the stages so far leave it.
func (w *worker) reader() *rowexpr.Reader {
	if w.current == nil {
		r := new(rowexpr.Reader)
		w.current, w.readers = r, append(w.readers, r)
		first := !w.edited
		w.outlined = w.outlined || first
		w.stages = append(w.stages, func(row []byte) ([]byte, error) {
			if first && row[0] == '{' {
				r.SetRow(trim(row), w.outline)
			} else {
				r.SetRow(trim(row), nil)
			}
			return row, nil
		})
	}
	return w.current
}

// edit adds a stage that writes the row anew.
func (w *worker) edit(write func(dst, row []byte) ([]byte, error)) {
	var buffer []byte
	w.current, w.edited = nil, true
	w.stages = append(w.stages, func(row []byte) ([]byte, error) {
		out, err := write(buffer[:0], trim(row))
		if cap(out) <= batch.Size {
			buffer = out
		}
		if err == nil && len(out) > batch.MaxRowBytes {
			err = errTooLong
		}
		return out, err
	})
}

func trim(row []byte) []byte {
	if row[0] > ' ' && row[len(row)-1] > ' ' {
		return row
	}
	return bytes.Trim(row, " \t\r")
}

func (w *worker) run(b *batch.Batch) {
	b.Outline = w.outlined
	decode(b)
	w.record, w.grown = nil, 0
	if w.readsSource && b.Record != nil {
		w.record = func(at batch.Row) { w.setSource(describeRecord(b.Source, b.Record(at))) }
	} else if w.readsSource {
		w.setSource(describeSource(b))
	}
	b.Rewrite(w.row)
	if len(w.folders) > 0 {
		b.Partitions = make(map[string]batch.Partitions, len(w.folders))
	}
	for _, f := range w.folders {
		b.Partitions[f.output] = f.take()
	}
}

func (w *worker) setSource(source []byte) {
	for _, r := range w.readers {
		r.SetSource(source)
	}
}

func (w *worker) row(original []byte, at batch.Row, outline *jsonrow.Outline) (row []byte, err error) {
	if w.record != nil {
		w.record(at)
	}
	row, w.outline = original, outline
	for _, stage := range w.stages {
		if row, err = stage(row); row == nil || err != nil {
			return nil, err
		}
	}
	if w.grown+len(row)-len(original) > maxGrowthBytes {
		return nil, errTooLarge
	}
	w.grown += len(row) - len(original)
	for _, f := range w.folders {
		f.commit()
	}
	return row, nil
}
