package stdin

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/schema"
)

// pipeline is one run of a pipeline, which saves no checkpoint until told to.
type pipeline struct {
	batches chan *batch.Batch
	cancel  func()
	result  chan error
}

func run(s *Source, settings schema.Decoding, cursors state.Cursors) *pipeline {
	settings.Charset = "utf-8"
	ctx, cancel := context.WithCancel(context.Background())
	p := &pipeline{batches: make(chan *batch.Batch, 100), cancel: cancel, result: make(chan error, 1)}
	input := s.Input(&schema.StdinInput{Decoding: settings}, inputs.Env{Cursors: cursors})
	go func() { p.result <- input.Run(ctx, p) }()
	return p
}

func (p *pipeline) Send(ctx context.Context, b *batch.Batch) error {
	if ctx.Err() == nil {
		p.batches <- b
	}
	return ctx.Err()
}

// commit returns the rows sent so far, and tells their batches the outcome.
func (p *pipeline) commit(outcome error) (rows string, cursors state.Cursors) {
	synctest.Wait()
	for range len(p.batches) {
		b := <-p.batches
		if b.Decode != nil {
			b.Decode(b)
		}
		rows += string(b.Data)
		b.Advance(&cursors)
		defer b.Done(outcome)
	}
	return rows, cursors
}

func (p *pipeline) want(t *testing.T, rows string, outcome error) state.Cursors {
	t.Helper()
	got, cursors := p.commit(outcome)
	if got != rows {
		t.Fatalf("the rows are %q, want %q", got, rows)
	}
	return cursors
}

func (p *pipeline) stop() error {
	p.cancel()
	return <-p.result
}

func write(t *testing.T, w io.Writer, text string) {
	_, err := io.WriteString(w, text)
	testkit.Must(t, err)
}

var ndjson = schema.Decoding{Format: "ndjson"}

func TestTheNextRunCarriesOnFromTheCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		s, failure := New(r), errors.New("the disk is full")
		p := run(s, ndjson, state.Cursors{Stdin: state.StreamCursor{Stream: "of another process", Progress: state.Progress{Offset: 2}}})
		write(t, w, "1\n")
		cursors := p.want(t, "1\n", nil)
		write(t, w, "2\n3")
		p.want(t, "2\n", failure)
		testkit.Must(t, p.stop())

		p = run(s, ndjson, cursors)
		cursors = p.want(t, "2\n", failure) // and yet this checkpoint reached the disk
		testkit.Must(t, p.stop())

		p = run(s, ndjson, cursors)
		write(t, w, "4")
		w.Close()
		p.want(t, "34\n", nil)
		testkit.Must(t, <-p.result)
	})
}

func TestAnEventLandsAtItsTimeoutOrAtAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		defer w.Close()
		p := run(New(r), schema.Decoding{Format: "text", Multiline: &schema.Multiline{Start: `^\S`, TimeoutSecs: 2}}, state.Cursors{})
		write(t, w, "a\n b\n")
		time.Sleep(time.Second)
		p.want(t, "", nil)
		time.Sleep(time.Second)
		p.want(t, `{"message":"a\n b"}`+"\n", nil)
		write(t, w, "c\n")
		testkit.Must(t, p.stop())
		p.want(t, `{"message":"c"}`+"\n", nil)
	})
}

type counter struct {
	io.Reader
	read atomic.Int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.read.Add(int64(n))
	return n, err
}

func TestReadingWaitsForACheckpointUnlessOneRowNeedsMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		row := `"` + strings.Repeat("x", 1000) + "\"\n"
		short := strings.Repeat(row, 20_000)
		pipe := &counter{Reader: strings.NewReader(short + strings.Repeat("x", 2*maxKept) + "\n" + row)}
		p := run(New(pipe), ndjson, state.Cursors{})
		if synctest.Wait(); pipe.read.Load() > maxKept+chunkSize {
			t.Errorf("%d bytes were read ahead", pipe.read.Load())
		}
		var all strings.Builder
		for range 20 {
			rows, _ := p.commit(nil)
			all.WriteString(rows)
		}
		if testkit.Must(t, <-p.result); all.String() != short+row {
			t.Errorf("%d bytes of rows landed", all.Len())
		}
	})
}

func TestAnErrorComesAfterTheRowsBeforeItAndIsFinal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := run(New(io.MultiReader(strings.NewReader("1\n2"), iotest.ErrReader(io.ErrUnexpectedEOF))), ndjson, state.Cursors{})
		p.want(t, "1\n", nil)
		if err := <-p.result; !errors.Is(err, state.ErrNeedsRepair) {
			t.Errorf("the error is %v", err)
		}
	})
}
