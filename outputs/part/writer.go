package part

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/internal/wake"
	"kayak/outputs"
	"kayak/outputs/file"
	"kayak/outputs/format"
)

const (
	// maxBacklogParts bounds a backlog of small parts, and so the checkpoint.
	maxBacklogParts = 50_000
	// busyParts is that bound for a directory that works, where waiting costs nothing.
	busyParts = 2000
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
	// OneDisk says that Dir, under Disk, is on the file system of Staging.
	OneDisk bool

	Dir         string
	Encoding    state.Encoding
	Rotation    Rotation
	UniqueNames bool
	MaxBacklog  int64 // in bytes

	// Partitioned says that batches tell the folder of each row. Each folder
	// has its own open part, up to MaxOpenParts.
	Partitioned  bool
	MaxOpenParts int

	// Detour stages parts that would be live until one has been published, so
	// that a failing directory does not hold up the pipeline.
	Detour bool
	// Brief says that the inputs are read only to their end, and all parts close then.
	Brief bool
	// Retired says that the output is no longer declared. It takes no rows,
	// and only publishes those that it has.
	Retired bool

	// Group is set if rows may come in ranges, and then no open part is resumed.
	// It tells the work files of a group of replicas from those of others, as
	// Disk.Owner does for one host.
	Group string

	// These are for Single, Rolling and Range to set.
	stamp      *state.Stamp
	fixedName  string
	rolling    bool
	maxBackups int
}

// Writer is the outputs.Writer of file and s3 outputs.
//
// A part whose format allows it is live: written in place, under a work name
// until a checkpoint has it and under its own name from then on. Any other is
// staged in the state directory: as ndjson that is encoded for publishing, or in a
// file that its directory has lent.
type Writer struct {
	spec     Spec
	env      outputs.Env
	appender format.Appender
	ready    wake.Signal // wakes Publish
	hurry    wake.Signal // cuts its pause short

	mu      sync.Mutex
	record  state.Output // but for its Open and Closed
	open    openParts
	uses    uint64 // counts the calls of use
	backlog backlog
	offered *part   // for the publisher to follow
	touched []*part // appended to, or closed, since the last Prepare
	syncing []*part // those that the last Prepare took
	done    []state.Part
	gaps    []state.Gap
	detour  bool
	copies  bool // the directory could lend no file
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
	for folder, rows := range w.folders(b) {
		if err := w.fill(folder, rows, now); err != nil {
			return err
		}
	}
	return nil
}

// fill adds all rows of b to the parts of one folder.
func (w *Writer) fill(folder string, b *batch.Batch, now time.Time) (err error) {
	for first := 0; first < len(b.Rows); {
		p := w.open[folder]
		if p == nil {
			if p, err = w.begin(folder, now); err != nil {
				return err
			}
		}
		if first, err = w.write(p, b, first); err != nil {
			return err
		}
		if w.full(p) {
			w.close(p)
		}
	}
	return nil
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

// write appends to p as many of b's rows, from first on, as belong in it. It
// returns the next row.
func (w *Writer) write(p *part, b *batch.Batch, first int) (int, error) {
	w.use(p)
	w.touch(p)
	end := w.spec.Rotation.Fit(b, first, p.Rows, p.weight())
	var data []byte
	if p.Encoded = p.Encoded || p.lent; p.Live() || p.Encoded {
		scratch := scratches.Get().(*[]byte)
		defer scratches.Put(scratch)
		data = w.appender.Rows(scratch, b, first, end, p.Rows == 0)
	} else {
		data = b.Slice(first, end)
	}
	p.Rows += int64(end - first)
	p.Bytes += int64(b.SliceLen(first, end))
	if err := p.add(data); err != nil {
		return end, w.blame(&p.Part, err)
	}
	w.offer(p)
	return end, nil
}

func (w *Writer) full(p *part) bool { return w.spec.Rotation.Full(p.Rows, p.weight()) }

// begin opens the next part of a folder.
func (w *Writer) begin(folder string, now time.Time) (*part, error) {
	w.makeRoom()
	if err := w.spareHandles(); err != nil {
		return nil, err
	}
	stamp := w.stampFor(folder, now)
	p := &part{
		ID: stamp.ID, Dir: w.spec.Dir, Folder: folder, Name: w.spec.fixedName,
		Sequence: stamp.Sequence, Opened: stamp.Opened, Encoding: w.spec.Encoding,
		due: w.spec.Rotation.Due(now),
	}
	if w.canBeLive() && !w.detour {
		p.Root, p.Naming = w.spec.Disk.Root, w.naming(true)
		if err := w.create(p); err != nil {
			if p.Rolling() || w.spec.stamp != nil {
				return nil, err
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
		p.lent = w.borrow(p)
		if err := w.create(p); err != nil {
			return nil, err
		}
	}
	w.record.Sequence, w.record.Opened = stamp.Sequence, stamp.Opened
	w.use(p)
	w.touch(p)
	if p.Live() {
		w.env.Changed() // its name waits for a checkpoint
	}
	return p, nil
}

// stampFor returns what the name of a folder's next part is made of.
func (w *Writer) stampFor(folder string, now time.Time) state.Stamp {
	if w.spec.stamp == nil {
		return NextStamp(state.Stamp{Sequence: w.record.Sequence, Opened: w.record.Opened}, now)
	}
	stamp := *w.spec.stamp
	stamp.ID = digest(stamp.ID, w.record.Address, folder)
	return stamp
}

func (w *Writer) create(p *part) error {
	flag := appending
	if !p.lent {
		flag |= os.O_CREATE | os.O_EXCL
	}
	f, err := w.locate(&p.Part).open(flag)
	if err != nil {
		return fmt.Errorf("open a part: %w", err)
	}
	p.spool = &spool{File: f}
	return nil
}

func (w *Writer) touch(p *part) {
	if !p.touched {
		p.touched, w.touched = true, append(w.touched, p)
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
	for _, p := range w.open {
		if p.isDue(now) {
			w.close(p)
		}
	}
}

// Finish implements outputs.Writer.
func (w *Writer) Finish(bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.open.inOrder() {
		w.close(p)
	}
	w.hurry.Send()
	return nil
}

func (w *Writer) close(p *part) {
	delete(w.open, p.Folder)
	w.touch(p)
	w.enqueue(p)
	p.growth.close()
}

func (w *Writer) isOpen(p *part) bool { return w.open[p.Folder] == p }

// Status implements outputs.Writer.
func (w *Writer) Status() outputs.Status {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := outputs.Status{Err: w.failure, Pending: w.publishable()}
	for _, p := range w.open {
		s.Due = outputs.Earliest(s.Due, p.due)
	}
	s.Busy = len(w.backlog.parts) >= busyParts && w.spec.Disk.Root != "" && w.failure == nil
	if w.spec.MaxBacklog > 0 {
		s.Full = w.backlog.bytes >= w.spec.MaxBacklog || len(w.backlog.parts) >= maxBacklogParts
	}
	return s
}

// Close implements outputs.Writer.
func (w *Writer) Close() {
	for _, p := range slices.Concat(w.syncing, w.touched, w.open.inOrder()) {
		if err := p.spool.abandon(p.promised); err != nil {
			w.env.Log.Warn("cannot cut a part back to its checkpoint yet", "error", err)
		}
	}
}

func (w *Writer) canBeLive() bool {
	return w.appender.IsLive() && w.spec.Disk.Root != "" && (w.spec.fixedName == "" || w.spec.rolling)
}
