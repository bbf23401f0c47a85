package shape

import (
	"bytes"
	"io"
)

// maxHeldBytes bounds the memory of a draft that cannot be written in place.
const maxHeldBytes = 32 << 20

// A rewinder can drop all that was written to it.
type rewinder interface {
	io.Writer
	Rewind() error
}

// A draft is a file that may have to be taken back.
type draft interface {
	rewinder
	keep() error
}

// newDraft returns a draft of what is to be written to w. It calls confirm if
// it can no longer take that back.
func newDraft(w io.Writer, confirm func() error) draft {
	if r, ok := w.(rewinder); ok {
		return draftInPlace{r}
	}
	return &draftInMemory{w: w, confirm: confirm}
}

type draftInPlace struct{ rewinder }

func (draftInPlace) keep() error { return nil }

type draftInMemory struct {
	w       io.Writer
	confirm func() error
	held    [][]byte
	size    int
	kept    bool
}

func (d *draftInMemory) Write(p []byte) (int, error) {
	if d.kept {
		return d.w.Write(p)
	}
	d.held = append(d.held, bytes.Clone(p))
	if d.size += len(p); d.size < maxHeldBytes {
		return len(p), nil
	}
	if err := d.confirm(); err != nil {
		return 0, err
	}
	return len(p), d.keep()
}

func (d *draftInMemory) Rewind() error {
	if d.kept {
		return ErrMisfit // only rows that changed between two readings come to this
	}
	d.held, d.size = nil, 0
	return nil
}

func (d *draftInMemory) keep() error {
	held := d.held
	d.held, d.kept = nil, true
	for _, p := range held {
		if _, err := d.w.Write(p); err != nil {
			return err
		}
	}
	return nil
}
