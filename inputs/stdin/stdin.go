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
	id     string
	start  func()
	buffer *buffer

	mu    sync.Mutex
	saved state.Progress // the last that is known to be in a checkpoint
}

// New is called once in a process. Nothing is read before an input runs.
func New(r io.Reader) *Source {
	s := &Source{id: state.NewID(), buffer: newBuffer()}
	s.start = sync.OnceFunc(func() { go s.buffer.fill(r) })
	return s
}

// Input returns an input for s. It may run once every batch of the one before
// it is done.
func (s *Source) Input(in *schema.StdinInput, env inputs.Env) inputs.Input {
	if cursor := env.Cursors.Stdin; cursor.Stream == s.id {
		s.save(cursor.Progress) // a checkpoint may be on disk though saving it failed
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return &input{Source: s, settings: in.Decoding, at: s.saved}
}

func (s *Source) save(progress state.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if progress.Offset >= s.saved.Offset {
		s.saved = progress
		s.buffer.discard(progress.Offset)
	}
}

type input struct {
	*Source
	settings schema.Decoding
	decoder  *decode.Decoder
	at       state.Progress
}

func (in *input) Lag() int64 { return in.buffer.unsent() }

func (in *input) Run(ctx context.Context, sink inputs.Sink) (err error) {
	if in.settings.IsWholeFile() {
		return refusal{errors.New(`parquet cannot be read from a pipe: use input "file"`)}
	}
	if in.decoder, err = decode.New(in.settings); err != nil {
		return refusal{err}
	}
	in.start()
	in.buffer.reach(in.at.Offset)
	// What has left the pipe is nowhere else, so it is sent even after ctx ends.
	regardless := context.WithoutCancel(ctx)
	for {
		isLast := ctx.Err() != nil
		view := in.buffer.view()
		if err := in.send(regardless, sink, view); err != nil {
			return err
		}
		switch {
		case errors.Is(view.err, io.EOF):
			return nil
		case view.err != nil:
			return refusal{view.err}
		case isLast:
			in.at = decode.Expire(in.at)
			return in.send(regardless, sink, view)
		}
		in.buffer.wait(ctx, view, decode.Due(in.at))
	}
}

// send hands over the whole rows of v.
func (in *input) send(ctx context.Context, sink inputs.Sink, v view) error {
	end := decode.Open
	if errors.Is(v.err, io.EOF) {
		end = decode.Final
	}
	for {
		b := batch.New("stdin")
		next, moved, err := in.decoder.Next(b, v, in.at, end)
		if err != nil {
			b.Release()
			return refusal{err}
		}
		if in.at = next; !moved {
			b.Release()
			return nil
		}
		in.buffer.reach(next.Offset)
		b.Advance = func(c *state.Cursors) { c.Stdin = state.StreamCursor{Stream: in.id, Progress: next} }
		b.Done = func(err error) {
			if err == nil {
				in.save(next)
			}
		}
		if err := sink.Send(ctx, b); err != nil {
			b.Release()
			return err
		}
	}
}

// refusal is an error that reading the same stream again would only repeat.
type refusal struct{ error }

func (r refusal) Error() string   { return fmt.Sprint("stdin: ", r.error) }
func (r refusal) Unwrap() []error { return []error{r.error, state.ErrNeedsRepair} }
