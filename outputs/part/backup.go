package part

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"kayak/internal/disk"
	"kayak/internal/state"
	"kayak/outputs/file"
)

const backupLayout = "20060102-150405"

var backupPattern = regexp.MustCompile(`^(.+)\.\d{8}-\d{6}$`)

// BackupName returns what the rolling file name is called once it has rolled.
func BackupName(name string, rolled time.Time) string {
	return name + "." + rolled.Format(backupLayout)
}

// BackupOf returns the name that backup would be a backup of, if it has that form.
func BackupOf(backup string) (name string, ok bool) {
	m := backupPattern.FindStringSubmatch(backup)
	if m == nil {
		return "", false
	}
	return m[1], true
}

// nextBackup returns the time for the name of a backup made now, after one
// named for last. Several in one second take the seconds that follow, so that
// names keep their form and sort in the order written.
func nextBackup(last, now time.Time) time.Time {
	if now = now.UTC().Truncate(time.Second); now.After(last) {
		return now
	}
	return last.Add(time.Second)
}

// backups returns the times of the backups of the file name, oldest first.
func backups(dir *os.Root, name string) ([]time.Time, error) {
	entries, err := fs.ReadDir(dir.FS(), ".")
	var times []time.Time
	for _, e := range entries {
		suffix, _ := strings.CutPrefix(e.Name(), name+".")
		if t, err := time.Parse(backupLayout, suffix); err == nil && e.Type().IsRegular() && e.Name() == BackupName(name, t) {
			times = append(times, t)
		}
	}
	return times, err
}

// afterBackups returns a time for a backup's name that is past all that exist.
func afterBackups(dir *os.Root, name string, from time.Time) (time.Time, error) {
	times, err := backups(dir, name)
	if len(times) == 0 {
		return nextBackup(time.Time{}, from), err
	}
	return nextBackup(times[len(times)-1], from), err
}

// backUp publishes a rolled file under its backup's name. It is safe to repeat.
func (w *Writer) backUp(p *state.Part) error {
	f, err := w.reopenToAppend(p)
	_, gone := errors.AsType[*lostError](err)
	give := file.LinkNew
	switch {
	case gone && p.Visible: // it has left the fixed name already
		give = func(*os.Root, string, string) error { return nil }
	case err != nil:
		return err
	case p.Visible:
		give = move
	}
	f.Close()
	l := w.locate(p)
	return l.In(p.Dir, func(dir *os.Root) error {
		if err := give(dir, l.name, BackupName(p.Name, p.Rolled)); err != nil {
			return err
		}
		// Were the fixed name to come back, its rows would be backed up twice.
		if err := disk.SyncDir(dir, "."); err != nil {
			return err
		}
		if p.Name != w.spec.fixedName || w.spec.maxBackups == 0 {
			return nil
		}
		if err := prune(dir, p.Name, w.spec.maxBackups); err != nil {
			w.env.Log.Warn("cannot remove an old backup", "error", err)
		}
		return nil
	})
}

// move renames a file, never over another. The new name is durable before the old one goes.
func move(dir *os.Root, from, to string) error {
	if err := file.LinkNew(dir, from, to); err != nil {
		return err
	}
	return dir.Remove(from)
}

func prune(dir *os.Root, name string, keep int) error {
	times, err := backups(dir, name)
	for _, t := range times[:max(0, len(times)-keep)] {
		err = errors.Join(err, dir.Remove(BackupName(name, t)))
	}
	return err
}

// postpone renames the waiting backups, the oldest of which found its name
// taken, to follow those that exist.
func (w *Writer) postpone(taken *state.Part) error {
	return w.locate(taken).In(taken.Dir, func(dir *os.Root) error {
		next, err := afterBackups(dir, taken.Name, taken.Rolled.Add(time.Second))
		if err != nil {
			return err
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, p := range w.backlog.parts {
			if !p.Rolled.IsZero() {
				p.Rolled, w.record.Rolled, next = next, next, next.Add(time.Second)
				w.backlog.mark(p)
			}
		}
		w.env.Changed()
		return nil
	})
}

// setAside makes a backup of a file that has come to hold p's fixed name.
func setAside(d file.Destination, p *state.Part) error {
	return d.In(p.Dir, func(dir *os.Root) error {
		rolled, err := afterBackups(dir, p.Name, time.Now())
		if err != nil {
			return err
		}
		return move(dir, p.Name, BackupName(p.Name, rolled))
	})
}
