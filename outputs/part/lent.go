package part

import (
	"io"
	"os"
	"strings"

	"kayak/internal/state"
	"kayak/outputs/format"
)

// borrow tries to stage p in a file lent by its directory. Its rows are then
// written as its format has them, and so only once.
func (w *Writer) borrow(p *part) bool {
	if w.appender.Rows == nil || !w.spec.OneDisk || w.detour || w.copies {
		return false
	}
	if err := w.spec.Disk.Lend(p.Dir, p.ID, w.spec.Staging); err != nil {
		w.env.Log.Debug("parts will be copied from the state directory", "reason", err)
		w.copies = true
	}
	return !w.copies
}

func (w *Writer) storeLent(p *state.Part) error {
	f, err := w.reopen(p, appending)
	if err != nil {
		return err
	}
	defer f.Close()
	return w.giveBack(p, f)
}

// giveBack publishes p's lent file itself, once it has been verified. That is
// tried only once, since readers may have the file from then on. Any later
// attempt makes a copy.
func (w *Writer) giveBack(p *state.Part, f *os.File) error {
	if err := f.Truncate(p.Size); err != nil {
		return err
	}
	if _, err := f.WriteString(w.appender.Tail); err != nil {
		return err
	}
	return w.spec.Disk.TakeBack(object(p), f, w.spec.Staging)
}

// copyEncoded writes the file of p, whose rows f holds encoded.
func copyEncoded(out io.Writer, p *state.Part, f *os.File) error {
	tail := strings.NewReader(format.AppenderOf(p.Encoding).Tail)
	_, err := io.CopyBuffer(out, io.MultiReader(io.NewSectionReader(f, 0, p.Size), tail), make([]byte, copyBytes))
	return err
}
