package preview

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"kayak/inputs"
	"kayak/inputs/file"
	"kayak/inputs/kafka"
	"kayak/inputs/stdin"
	"kayak/internal/batch"
	"kayak/internal/rowexpr/program"
	"kayak/internal/state"
	"kayak/outputs/format"
	"kayak/schema"
)

var (
	errEnough   = errors.New("enough rows")
	errTooLarge = fmt.Errorf("a preview stops at %d MiB", maxBytes>>20)
	errTooSlow  = fmt.Errorf("a preview waits for no more rows after %s", patience)
)

// sample is the sink that keeps a pipeline's first rows.
type sample struct {
	Options
	pipeline *schema.Pipeline
	program  *program.Program

	batches []*batch.Batch
	counts  state.Counts
	end     context.CancelCauseFunc
}

func newSample(pl *schema.Pipeline, opts Options) *sample {
	return &sample{Options: opts, pipeline: pl, program: format.Program(pl)}
}

// read runs the inputs in turn, and returns what kept any from giving rows.
func (s *sample) read(ctx context.Context) (notes []string) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, errTooSlow)
	defer cancel()
	ctx, s.end = context.WithCancelCause(ctx)
	defer s.end(nil)
	for _, in := range s.pipeline.Inputs {
		if ctx.Err() != nil {
			break
		}
		if err := s.readInput(ctx, in); err != nil && !errors.Is(err, context.Canceled) {
			notes = append(notes, in.Header().Address()+": "+err.Error())
		}
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errEnough) {
		notes = append(notes, cause.Error())
	}
	return notes
}

func (s *sample) readInput(ctx context.Context, in schema.Input) error {
	env := inputs.Env{Run: state.NewID(), Once: true, StateDir: s.StateDir, Log: slog.New(slog.DiscardHandler)}
	switch in := in.(type) {
	case *schema.FileInput:
		fromStart := *in
		if in.ReadStrategy == schema.ReadLatest {
			fromStart.ReadStrategy = schema.ReadCommitted
		}
		return file.New([]*schema.FileInput{&fromStart}, env, file.NewShared(nil)).Run(ctx, s)
	case *schema.StdinInput:
		if s.Stdin == nil {
			return errors.New("pipe some rows in to preview them")
		}
		return stdin.New(s.Stdin).Input(in, env).Run(ctx, s)
	case *schema.KafkaInput:
		if s.Offline {
			return errors.New("it is not read offline")
		}
		return kafka.Sample(ctx, in, s)
	}
	return errors.New("it has no rows until apply runs")
}

// Send implements inputs.Sink.
func (s *sample) Send(_ context.Context, b *batch.Batch) error {
	room := s.Rows - int(s.counts.RowsIn)
	if room == 0 || s.counts.BytesIn >= maxBytes {
		b.Release()
		return nil
	}
	decode := b.Decode
	b.Decode = func(b *batch.Batch) {
		if decode != nil {
			decode(b)
		}
		b.Truncate(room)
	}
	s.program.Run(b)
	s.batches = append(s.batches, b)
	s.counts.Add(b.Counts())
	for _, r := range b.Rejects {
		s.counts.BytesIn += int64(len(r.Bytes))
	}
	if s.counts.RowsIn == int64(s.Rows) {
		s.end(errEnough)
	} else if s.counts.BytesIn >= maxBytes {
		s.end(errTooLarge)
	}
	return nil
}
