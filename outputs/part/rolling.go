package part

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs"
)

// RollingSpec describes a rolling_file output, beside a Spec.
type RollingSpec struct {
	Name       string
	FirstLine  string
	MaxBackups int
}

// Rolling is the outputs.Writer of a rolling_file output. The file is a live
// part with a fixed name. To roll is to close that part with a backup's time,
// and to open the next, which takes the name once the older one has left it.
type Rolling struct {
	*Writer
	head []byte // the first line of a new file
	// torn is set while the file ends in half of somebody else's line.
	torn bool
}

// ResumeRolling returns a Rolling that carries on from an output's record or,
// if no file was open, from the end of the one that has the name.
func ResumeRolling(record state.Output, spec Spec, rolling RollingSpec, env outputs.Env, now time.Time) (*Rolling, error) {
	spec.fixedName, spec.rolling, spec.maxBackups = rolling.Name, true, rolling.MaxBackups
	r := &Rolling{Writer: Resume(record, spec, env, now)}
	if rolling.FirstLine != "" {
		r.head = []byte(rolling.FirstLine + "\n")
	}
	owed := slices.ContainsFunc(r.backlog.parts, func(p *part) bool { return p.Name == rolling.Name && p.Dir == spec.Dir })
	if r.open == nil && !owed {
		if err := r.takeOver(now); err != nil {
			return r, err
		}
	}
	if r.open == nil || r.open.Size == 0 {
		return r, nil
	}
	last := make([]byte, 1)
	_, err := r.open.spool.file.ReadAt(last, r.open.Size-1)
	r.torn = last[0] != '\n'
	return r, err
}

// takeOver makes the file that has the name, if any, the open part.
func (r *Rolling) takeOver(now time.Time) error {
	p := &part{Part: state.Part{
		ID: state.NewID(), Root: r.spec.Disk.Root, Dir: r.spec.Dir, Name: r.spec.fixedName, Visible: true,
		Sequence: r.record.Sequence, Opened: r.record.Opened, Naming: state.Plain, Encoding: r.spec.Encoding,
	}}
	l := r.locate(&p.Part)
	info, err := os.Lstat(l.String())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file: remove it, or choose another path", l)
	}
	f, err := l.open(0)
	if err != nil {
		return err
	}
	if p.Opened.IsZero() {
		p.Opened, r.record.Opened = now.UTC(), now.UTC()
	}
	p.Size, p.promised = info.Size(), info.Size()
	p.spool, p.due = &spool{file: f, size: p.Size}, r.spec.Rotation.Due(since(p.Opened, now))
	r.open = p
	r.touch(p)
	r.env.Changed()
	p.CRC, err = checksum(f, checked(&p.Part, p.Size))
	return err
}

// Append implements outputs.Writer. A full file rolls when the next row comes.
func (r *Rolling) Append(b *batch.Batch, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for first := 0; first < len(b.Rows); {
		if r.open == nil || r.hasRows() && (r.full() || r.due(now)) {
			if err := r.roll(now); err != nil {
				return err
			}
		}
		if !r.hasRows() {
			r.open.Opened, r.record.Opened = now.UTC(), now.UTC()
			r.open.due = r.spec.Rotation.Due(now)
		}
		err := r.startLine()
		if err == nil {
			first, err = r.write(b, first)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Rotate implements outputs.Writer.
func (r *Rolling) Rotate(now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.due(now) {
		return nil
	}
	if r.hasRows() {
		if err := r.roll(now); err != nil {
			return err
		}
	}
	r.open.due = time.Time{} // the interval counts from the first row
	return r.startLine()
}

func (r *Rolling) hasRows() bool { return r.open.Rows > 0 || r.open.Size > int64(len(r.head)) }

func (r *Rolling) roll(now time.Time) error {
	if r.open != nil {
		r.record.Rolled = nextBackup(r.record.Rolled, now)
		r.open.Rolled = r.record.Rolled
		r.closeOpen()
	}
	r.torn = false
	return r.begin(now)
}

// startLine readies the open file for a row.
func (r *Rolling) startLine() error {
	var lead []byte
	switch {
	case r.open.Size == 0 && r.head != nil:
		lead = r.head
	case r.torn:
		lead, r.torn = []byte("\n"), false
	default:
		return nil
	}
	r.touch(r.open)
	return r.blame(&r.open.Part, r.open.spool, r.open.add(lead))
}
