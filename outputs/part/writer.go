package part

import (
	"fmt"
	"os"
	"sync"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/file"
	"kayak/outputs/format"
)

const (
	// MaxBacklogParts bounds a backlog of small parts, and so the checkpoint.
	MaxBacklogParts = 50_000
	// maxUnsynced bounds the handles of closed parts that wait for a commit.
	maxUnsynced = 16
	// detourInterval is how long a part stays open that should have been live.
	detourInterval = 5 * time.Second
)

// Spec describes an output that writes parts.
type Spec struct {
	Connection string // its address
	// Destination is nil if the connection is no longer declared. Staged parts
	// are then stranded.
	Destination outputs.Destination
	// Disk reaches live parts. Its Root is set if that is the Destination.
	Disk    file.Destination
	Staging file.Destination

	Dir         string
	Encoding    state.Encoding
	Rotation    Rotation
	UniqueNames bool
	MaxBacklog  int64 // in bytes

	// Detour stages parts that would be live until one has been published, so
	// that a failing directory does not hold up the pipeline.
	Detour bool
	// Retired says that the output is no longer declared. It takes no rows,
	// and only publishes those that it has.
	Retired bool

	// These are for Single and Rolling to set.
	fixedName  string
	rolling    bool
	maxBackups int
}

// Writer is the outputs.Writer of file and s3 outputs.
//
// A part whose format allows it is live: written in place, under a work name
// until a checkpoint has it and under its own name from then on. Any other is
// staged as ndjson in the state directory, and encoded when it is published.
type Writer struct {
	spec    Spec
	env     outputs.Env
	inPlace func(dst, rows []byte) []byte // nil unless parts can be live
	scratch []byte
	ready   chan struct{} // wakes Publish
	hurry   chan struct{} // cuts its pause short

	mu      sync.Mutex
	record  state.Output // but for its Open and Closed
	open    *part
	backlog backlog
	touched []*part // appended to, or closed, since the last Prepare
	syncing []*part // those that the last Prepare took
	done    []state.Part
	gaps    []state.Gap
	detour  bool
	failure error
}

// Append implements outputs.Writer.
func (w *Writer) Append(b *batch.Batch, now time.Time) error {
	if w.spec.Retired {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeDue(now)
	for first := 0; first < len(b.Rows); {
		if w.open == nil {
			if err := w.begin(now); err != nil {
				return err
			}
		}
		var err error
		if first, err = w.write(b, first); err != nil {
			return err
		}
		if w.full() {
			w.closeOpen()
		}
	}
	return nil
}

// write appends to the open part as many of b's rows, from first on, as belong
// in it. It returns the next row.
func (w *Writer) write(b *batch.Batch, first int) (int, error) {
	p := w.open
	w.touch(p)
	end := w.spec.Rotation.Fit(b, first, p.Rows, p.weight())
	rows := b.Slice(first, end)
	data := rows
	if p.Live() {
		if data = w.inPlace(w.scratch[:0], rows); &data[0] != &rows[0] {
			w.scratch = data
		}
	}
	p.Rows += int64(end - first)
	p.Bytes += int64(len(rows))
	return end, w.blame(&p.Part, p.spool, p.add(data))
}

func (w *Writer) full() bool { return w.spec.Rotation.Full(w.open.Rows, w.open.weight()) }

func (w *Writer) due(now time.Time) bool {
	return w.open != nil && !w.open.due.IsZero() && !now.Before(w.open.due)
}

// begin opens the next part.
func (w *Writer) begin(now time.Time) error {
	if len(w.touched) >= maxUnsynced {
		if err := w.sync(w.toSync(w.touched)); err != nil {
			return err
		}
		w.touched = nil
	}
	sequence, opened := follow(w.record.Sequence, w.record.Opened, now)
	p := &part{
		Part: state.Part{
			ID: state.NewID(), Dir: w.spec.Dir, Name: w.spec.fixedName,
			Sequence: sequence, Opened: opened, Encoding: w.spec.Encoding,
		},
		due: w.spec.Rotation.Due(now),
	}
	if w.inPlace != nil && !w.detour {
		p.Root, p.Naming = w.spec.Disk.Root, w.naming(true)
		if err := w.create(p); err != nil {
			if p.Rolling() {
				return err
			}
			w.detour, w.failure = true, err
			w.env.Log.Warn("cannot write in place; rows wait in the state directory", "error", err)
		}
	}
	if p.spool == nil {
		p.Root, p.Naming = "", state.Undecided
		if soon := now.Add(detourInterval); w.detour && (p.due.IsZero() || soon.Before(p.due)) {
			p.due = soon
		}
		if err := w.create(p); err != nil {
			return err
		}
	}
	w.record.Sequence, w.record.Opened, w.open = sequence, opened, p
	w.touch(p)
	if p.Live() {
		w.env.Changed() // its name waits for a checkpoint
	}
	return nil
}

func (w *Writer) create(p *part) error {
	f, err := w.locate(&p.Part).open(os.O_CREATE | os.O_EXCL)
	if err != nil {
		return fmt.Errorf("open a part: %w", err)
	}
	p.spool = &spool{file: f}
	return nil
}

func (w *Writer) touch(p *part) {
	if n := len(w.touched); n == 0 || w.touched[n-1] != p {
		w.touched = append(w.touched, p)
	}
}

// Rotate implements outputs.Writer.
func (w *Writer) Rotate(now time.Time) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closeDue(now)
	return nil
}

func (w *Writer) closeDue(now time.Time) {
	if w.due(now) {
		w.closeOpen()
	}
}

// Finish implements outputs.Writer.
func (w *Writer) Finish(bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open != nil {
		w.closeOpen()
	}
	signal(w.hurry)
	return nil
}

func (w *Writer) closeOpen() {
	w.touch(w.open)
	w.enqueue(w.open)
	w.open = nil
}

// Status implements outputs.Writer.
func (w *Writer) Status() outputs.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := outputs.Status{Err: w.failure, Pending: w.publishable()}
	if w.open != nil {
		s.Due = w.open.due
	}
	if w.spec.MaxBacklog > 0 {
		s.Full = w.backlog.bytes >= w.spec.MaxBacklog || len(w.backlog.parts) >= MaxBacklogParts
	}
	return s
}

// Close implements outputs.Writer.
func (w *Writer) Close() {
	for _, parts := range [][]*part{w.syncing, w.touched, {w.open}} {
		for _, p := range parts {
			if p == nil {
				continue
			}
			if err := p.spool.abandon(p.promised); err != nil {
				w.env.Log.Warn("cannot cut a part back to its checkpoint yet", "error", err)
			}
		}
	}
}

func canBeLive(spec Spec) func(dst, rows []byte) []byte {
	if inPlace, ok := format.Appender(spec.Encoding); ok && spec.Disk.Root != "" && (spec.fixedName == "" || spec.rolling) {
		return inPlace
	}
	return nil
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
