package part

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"time"

	"kayak/internal/disk"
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
	used     uint64  // orders open parts by their last rows
	touched  bool    // it is among the writer's touched parts
	lent     bool    // its file came from its directory, and nobody has set out to give it back
	growth   *growth // nil unless the publisher may follow it
}

// headBytes is how much of a live part its checksum covers: enough to know it
// from another file of the same name.
const headBytes = 1024

// checked returns how many of the first size bytes of p its checksum covers.
func checked(p *state.Part, size int64) int64 {
	if p.Live() {
		return min(size, headBytes)
	}
	return size
}

// weight is what counts towards max_bytes. A rolling file may hold more than
// the rows that this writer knows of.
func (p *part) weight() int64 {
	if p.Rolling() {
		return p.Size
	}
	return p.Bytes
}

func (p *part) isDue(now time.Time) bool { return !p.due.IsZero() && !now.Before(p.due) }

// add appends data to p's file.
func (p *part) add(data []byte) error {
	before := checked(&p.Part, p.Size)
	p.Size += int64(len(data))
	p.CRC = state.UpdateCRC(p.CRC, data[:checked(&p.Part, p.Size)-before])
	return p.spool.append(data)
}

func object(p *state.Part) outputs.Object {
	return outputs.Object{
		Dir:         p.Dir,
		Name:        cmp.Or(p.Name, path.Join(p.Folder, name(p, format.Extension(p.Encoding)))),
		ID:          p.ID,
		Unique:      p.Naming == state.Unique && p.Name == "",
		Replace:     p.Single(),
		ContentType: format.ContentType(p.Encoding),
		SizeHint:    p.Bytes,
	}
}

// location is where a part's rows are on disk.
type location struct {
	directory
	name string
}

type directory struct {
	file.Destination
	dir string
}

func (d directory) sync() error {
	return d.In(d.dir, func(dir *os.Root) error { return disk.SyncDir(dir, ".") })
}

func (w *Writer) locate(p *state.Part) location {
	if !p.Live() {
		return location{directory{w.spec.Staging, ""}, w.spec.Staging.WorkName(p.ID)}
	}
	l := location{directory{w.spec.Disk, p.Dir}, w.spec.Disk.WorkName(p.ID)}
	l.Root = p.Root
	if p.Visible {
		l.name = object(p).Name
	}
	return l
}

func (l location) String() string { return filepath.Join(l.Root, l.dir, l.name) }

// appending is how the file of a part that may grow is opened.
const appending = os.O_RDWR | os.O_APPEND

func (l location) open(flag int) (f *os.File, err error) {
	err = l.In(l.dir, func(dir *os.Root) error {
		f, err = dir.OpenFile(l.name, flag, l.Mode)
		return err
	})
	return f, err
}
