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
	isOurs := func(p state.Part) bool { return p.Rolling() && p.Name == rolling.Name && p.Dir == spec.Dir }
	// A file that has not rolled carries on, even if a stop had begun to close it.
	// Rows that went past it would be in backups that sort before its own.
	var current []state.Part
	if n := len(record.Closed); len(record.Open) == 0 && n > 0 && isOurs(record.Closed[n-1]) && record.Closed[n-1].Rolled.IsZero() {
		record.Closed, current = record.Closed[:n-1], record.Closed[n-1:]
	} else if slices.ContainsFunc(record.Open, isOurs) {
		record.Open, current = nil, record.Open
	}
	r := &Rolling{Writer: Resume(record, spec, env, now)}
	for _, p := range current {
		p.Encoding = spec.Encoding // as for a file that is taken over
		if err := r.resumeOpen(r.adopt(p), now); err != nil {
			return r, err
		}
	}
	if rolling.FirstLine != "" {
		r.head = []byte(rolling.FirstLine + "\n")
	}
	owed := slices.ContainsFunc(r.backlog.parts, func(p *part) bool { return isOurs(p.Part) })
	if r.file() == nil && !owed {
		if err := r.takeOver(now); err != nil {
			return r, err
		}
	}
	p := r.file()
	if p == nil || p.Size == 0 {
		return r, nil
	}
	last := make([]byte, 1)
	_, err := p.spool.File.ReadAt(last, p.Size-1)
	r.torn = last[0] != '\n'
	return r, err
}

// takeOver makes the file that has the name, if any, the open part.
func (r *Rolling) takeOver(now time.Time) error {
	p := &part{
		ID: state.NewID(), Root: r.spec.Disk.Root, Dir: r.spec.Dir, Name: r.spec.fixedName, Visible: true,
		Sequence: r.record.Sequence, Opened: r.record.Opened, Naming: state.Plain, Encoding: r.spec.Encoding,
	}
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
	f, err := l.open(appending)
	if err != nil {
		return err
	}
	if p.Opened.IsZero() {
		p.Opened, r.record.Opened = now.UTC(), now.UTC()
	}
	p.Size, p.promised = info.Size(), info.Size()
	p.spool, p.due = &spool{File: f, size: p.Size}, r.spec.Rotation.Due(since(p.Opened, now))
	r.use(p)
	r.touch(p)
	r.env.Changed()
	p.CRC, err = prefix{}.extend(f, checked(&p.Part, p.Size))
	return err
}

// file returns the open part, or nil.
func (r *Rolling) file() *part { return r.open[""] }

// Append implements outputs.Writer. A full file rolls when the next row comes.
func (r *Rolling) Append(b *batch.Batch, now time.Time) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for first := 0; first < len(b.Rows); {
		p := r.file()
		if p == nil || r.hasRows(p) && (r.full(p) || p.isDue(now)) {
			if p, err = r.roll(now); err != nil {
				return err
			}
		}
		if !r.hasRows(p) {
			p.Opened, r.record.Opened = now.UTC(), now.UTC()
			p.due = r.spec.Rotation.Due(now)
		}
		if err := r.startLine(p); err != nil {
			return err
		}
		if first, err = r.write(p, b, first); err != nil {
			return err
		}
	}
	return nil
}

// Rotate implements outputs.Writer.
func (r *Rolling) Rotate(now time.Time) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.file()
	if p == nil || !p.isDue(now) {
		return nil
	}
	if r.hasRows(p) {
		if p, err = r.roll(now); err != nil {
			return err
		}
	}
	p.due = time.Time{} // the interval counts from the first row
	return r.startLine(p)
}

func (r *Rolling) hasRows(p *part) bool { return p.Rows > 0 || p.Size > int64(len(r.head)) }

func (r *Rolling) roll(now time.Time) (*part, error) {
	if p := r.file(); p != nil {
		r.record.Rolled = nextBackup(r.record.Rolled, now)
		p.Rolled = r.record.Rolled
		r.close(p)
	}
	r.torn = false
	return r.begin("", now)
}

// startLine readies the open file for a row.
func (r *Rolling) startLine(p *part) error {
	var lead []byte
	switch {
	case p.Size == 0 && r.head != nil:
		lead = r.head
	case r.torn:
		lead, r.torn = []byte("\n"), false
	default:
		return nil
	}
	r.touch(p)
	return r.blame(&p.Part, p.add(lead))
}
