// Package preview runs the first rows of a pipeline's inputs through it in
// memory. It moves no cursor, and writes nothing.
package preview

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/schema"
)

// The limits of one pipeline's preview.
const (
	MaxRows  = 10_000
	maxBytes = 32 << 20
	patience = 10 * time.Second
)

// Options say what to read.
type Options struct {
	Rows    int
	Stdin   io.Reader // nil if it is not to be read
	Offline bool      // leaves Kafka alone
	// StateDir is absolute, and hidden from globs.
	StateDir string
	Redact   func(string) string
}

// Pipeline is what a pipeline makes of its first rows.
type Pipeline struct {
	Address  string            `json:"address"`
	Read     int64             `json:"read"`
	Filtered int64             `json:"filtered"`
	Rows     []json.RawMessage `json:"rows"`
	Rejects  []Reject          `json:"rejects"`
	Outputs  []Output          `json:"outputs"`
	// Notes say why an input gave fewer rows than it may have.
	Notes []string `json:"notes,omitempty"`
}

// Reject is a row that would reach no output.
type Reject struct {
	Source string `json:"source"`
	Line   int64  `json:"line"` // from 1
	Reason string `json:"reason"`
	Row    string `json:"row"`
}

// Make previews a pipeline. Its checkpoint, which may be empty, gives the next
// sequence numbers and the column types so far.
func Make(ctx context.Context, pl *schema.Pipeline, checkpoint *state.Checkpoint, opts Options) Pipeline {
	p := Pipeline{Address: pl.Address(), Rows: []json.RawMessage{}, Rejects: []Reject{}, Outputs: []Output{}}
	if !isKnown(pl) {
		p.Notes = []string{"its settings depend on values that were not read"}
		return p
	}
	s := newSample(pl, opts)
	for _, note := range s.read(ctx) {
		p.Notes = append(p.Notes, opts.Redact(note))
	}
	for _, b := range s.batches {
		defer b.Release()
		p.add(b, opts.Redact)
	}
	for _, o := range pl.Outputs {
		out, err := describe(ctx, o, checkpoint.Output(o.Header().Address()), s.batches)
		if err != nil {
			p.Notes = append(p.Notes, out.Address+": "+err.Error())
		}
		p.Outputs = append(p.Outputs, out.redacted(opts.Redact))
	}
	return p
}

func (p *Pipeline) add(b *batch.Batch, redact func(string) string) {
	counts := b.Counts()
	p.Read, p.Filtered = p.Read+counts.RowsIn, p.Filtered+counts.Filtered
	for i := range b.Rows {
		line := b.Slice(i, i+1)
		row := []byte(redact(string(line[:len(line)-1])))
		if !json.Valid(row) { // a secret has been taken out of a number
			row, _ = json.Marshal(string(row))
		}
		p.Rows = append(p.Rows, row)
	}
	for _, r := range b.Rejects {
		p.Rejects = append(p.Rejects, Reject{redact(b.Source), r.At.Line + 1, redact(r.Reason), redact(string(r.Bytes))})
	}
}

// isKnown reports whether all is known that decides what becomes of a row.
func isKnown(pl *schema.Pipeline) bool {
	var blocks []*schema.Block
	for _, in := range pl.Inputs {
		if _, isHTTP := in.(*schema.HTTPInput); !isHTTP {
			blocks = append(blocks, in.Header())
		}
	}
	for _, step := range pl.Steps {
		blocks = append(blocks, step.Header())
	}
	for _, o := range pl.Outputs {
		blocks = append(blocks, o.Header())
	}
	return !slices.ContainsFunc(blocks, func(b *schema.Block) bool {
		return slices.ContainsFunc(b.Settings(), func(s schema.Setting) bool { return s.Unknown })
	})
}
