// Package stdin reads standard input, or any other stream that cannot be read twice.
package stdin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"kayak/inputs"
	"kayak/inputs/decode"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/schema"
)

// Source is the stream. It outlives the inputs that read it, and keeps what no
// checkpoint has yet, so that each carries on where the last checkpoint ends.
type Source struct {
	start  func()
	buffer *buffer

	mu       sync.Mutex
	progress state.Progress // of the last checkpoint
}

// New is called once in a process. Nothing is read before an input runs.
func New(r io.Reader) *Source {
	s := &Source{buffer: newBuffer()}
	s.start = sync.OnceFunc(func() { go s.buffer.fill(r) })
	return s
}

// Input returns an input for s. It may run once every batch of the one before
// it is done.
func (s *Source) Input(in *schema.StdinInput) inputs.Input {
	return &input{Source: s, settings: in.Decoding}
}

type input struct {
	*Source
	settings schema.Decoding
}

func (in *input) Lag() int64 { return in.buffer.unsent() }

func (in *input) Run(ctx context.Context, sink inputs.Sink) error {
	if in.settings.Format == "parquet" {
		return refusal{errors.New(`parquet cannot be read from a pipe: use input "file"`)}
	}
	decoder, err := decode.New(in.settings)
	if err != nil {
		return refusal{err}
	}
	in.start()
	in.mu.Lock()
	at := in.progress
	in.mu.Unlock()

	for ctx.Err() == nil {
		view := in.buffer.view(at.Offset)
		end := decode.Open
		if errors.Is(view.err, io.EOF) {
			end = decode.Final
		}
		b := batch.New("stdin")
		next, moved, err := decoder.Next(b, view, at, end)
		if err == nil && moved {
			b.Done = func(err error) { in.done(next, err) }
			if at = next; sink.Send(ctx, b) != nil {
				b.Release()
			}
			continue
		}
		b.Release()
		switch {
		case err != nil:
			return refusal{err}
		case end == decode.Final:
			return nil
		case view.err != nil:
			return refusal{view.err}
		}
		at = next
		in.buffer.wait(ctx, view, decode.Due(at))
	}
	return nil
}

func (s *Source) done(progress state.Progress, err error) {
	if err != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if progress.Offset >= s.progress.Offset {
		s.progress = progress
		s.buffer.discard(progress.Offset)
	}
}

// refusal is an error that reading the same stream again would only repeat.
type refusal struct{ error }

func (r refusal) Error() string   { return fmt.Sprint("stdin: ", r.error) }
func (r refusal) Unwrap() []error { return []error{r.error, state.ErrNeedsRepair} }
