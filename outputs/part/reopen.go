package part

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"kayak/internal/state"
)

// lostError says that a part's file is beyond kayak's help.
type lostError struct{ gap state.Gap }

func (e *lostError) Error() string { return e.gap.Source + ": " + e.gap.Reason }

func lost(l location, bytes int64, reason string) error {
	return &lostError{state.Gap{Time: time.Now().UTC(), Source: l.String(), Reason: reason, Bytes: bytes}}
}

// reopenToAppend is reopen, and cuts off what the checkpoint does not have.
func (w *Writer) reopenToAppend(p *state.Part) (*os.File, error) {
	f, err := w.reopen(p, appending)
	if err != nil {
		return nil, err
	}
	if err := cut(f, p.Size); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// reopen returns p's file, which begins with what the checkpoint says. The error
// is a *lostError if the file is gone or, being the user's by now, has changed.
func (w *Writer) reopen(p *state.Part, flag int) (*os.File, error) {
	l := w.locate(p)
	if _, err := os.Lstat(l.String()); errors.Is(err, fs.ErrNotExist) {
		if p.Visible {
			return nil, lost(l, 0, fmt.Sprintf("the open part was deleted or moved after %d rows had landed in it; later rows go to a new one", p.Rows))
		}
		return nil, lost(l, p.Bytes, fmt.Sprintf("the file was deleted before its %d rows were published", p.Rows))
	}
	f, err := l.open(flag)
	if err != nil {
		return nil, err
	}
	if err := verify(f, l, p); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func verify(f *os.File, l location, p *state.Part) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if info.Size() < p.Size {
		return damaged(l, p, fmt.Sprintf("has only %d of its %d bytes", info.Size(), p.Size))
	}
	sum, err := prefix{}.extend(f, checked(p, p.Size))
	if err == nil && sum != p.CRC {
		return damaged(l, p, "does not match its checksum")
	}
	return err
}

func damaged(l location, p *state.Part, how string) error {
	if p.Visible {
		return lost(l, p.Bytes, fmt.Sprintf("the open part %s: it was changed after %d rows had landed in it, and is left as it is; later rows go on", how, p.Rows))
	}
	return fmt.Errorf("state %w: the staged part %s %s: restore it from a backup, or move it away to go on without its %d rows",
		state.ErrNeedsRepair, l, how, p.Rows)
}
