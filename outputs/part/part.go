package part

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/file"
	"kayak/outputs/format"
)

// part is a state.Part with what only the running writer knows of it.
type part struct {
	state.Part
	spool *spool    // nil if it was closed before this writer began
	due   time.Time // when it closes at the latest; zero if never
	// changed is the writer's version when the part closed or was last named.
	// It may be published once a checkpoint has that version.
	changed uint64
	// promised is the size that a checkpoint may have recorded.
	promised int64
}

func object(p *state.Part) outputs.Object {
	return outputs.Object{
		Dir:         p.Dir,
		Name:        cmp.Or(p.Name, name(p, format.Extension(p.Encoding))),
		ID:          p.ID,
		Unique:      p.Naming == state.Unique && p.Name == "",
		Replace:     p.Name != "",
		ContentType: format.ContentType(p.Encoding),
		SizeHint:    p.Bytes,
	}
}

// location is where a part's rows are on disk.
type location struct {
	file.Destination
	dir, name string
}

func (w *Writer) locate(p *state.Part) location {
	if !p.Live() {
		return location{w.spec.Staging, "", w.spec.Staging.WorkName(p.ID)}
	}
	l := location{w.spec.Disk, p.Dir, w.spec.Disk.WorkName(p.ID)}
	l.Root = p.Root
	if p.Visible {
		l.name = object(p).Name
	}
	return l
}

func (l location) String() string { return filepath.Join(l.Root, l.dir, l.name) }

func (l location) open(flag int) (f *os.File, err error) {
	err = l.In(l.dir, func(dir *os.Root) error {
		f, err = dir.OpenFile(l.name, os.O_RDWR|os.O_APPEND|flag, l.Mode)
		return err
	})
	return f, err
}

// lostError says that a part's rows are beyond recovery.
type lostError struct{ gap state.Gap }

func (e *lostError) Error() string { return e.gap.Source + ": " + e.gap.Reason }

// reopen returns p's file, holding just what the checkpoint says. The error
// is a *lostError if the file is gone or, being the user's to change, is short.
func (w *Writer) reopen(p *state.Part) (*os.File, error) {
	l := w.locate(p)
	lost := func(bytes int64, reason string) error {
		return &lostError{state.Gap{Time: time.Now().UTC(), Source: l.String(), Reason: reason, Bytes: bytes}}
	}
	if _, err := os.Lstat(l.String()); errors.Is(err, fs.ErrNotExist) {
		if p.Visible {
			return nil, lost(0, fmt.Sprintf("the open part was deleted or moved after %d rows had landed in it; later rows go to a new part", p.Rows))
		}
		return nil, lost(p.Bytes, fmt.Sprintf("the file was deleted before its %d rows were published", p.Rows))
	}
	f, err := l.open(0)
	if err != nil {
		return nil, err
	}
	size, err := cut(f, p.Size)
	switch {
	case err != nil:
	case size < p.Size && p.Visible:
		err = lost(p.Size-size, fmt.Sprintf("the open part was cut from %d to %d bytes after its rows had landed; later rows go to a new part", p.Size, size))
	case size < p.Size:
		err = damaged(l, p, fmt.Sprintf("has %d of its %d bytes", size, p.Size))
	case !p.Live():
		err = verify(f, l, p)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func verify(f *os.File, l location, p *state.Part) error {
	sum := state.NewCRC()
	buffer := make([]byte, min(p.Size+1, 256<<10))
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(f, 0, p.Size), buffer); err != nil {
		return err
	}
	if sum.Sum32() != p.CRC {
		return damaged(l, p, "does not match its checksum")
	}
	return nil
}

func damaged(l location, p *state.Part, how string) error {
	return fmt.Errorf("state %w: the staged part %s %s: restore it from a backup, or move it away to go on without its %d rows",
		state.ErrNeedsRepair, l, how, p.Rows)
}
