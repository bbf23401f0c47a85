package part

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"kayak/internal/state"
	"kayak/outputs/format"
)

// store publishes p, the oldest part, and returns the column types that encoding
// it inferred.
func (w *Writer) store(ctx context.Context, p *state.Part) (json.RawMessage, error) {
	w.mu.Lock()
	oldest := w.backlog.parts[0]
	known, ours, lent := w.record.Inferred, oldest.spool != nil, oldest.lent
	oldest.lent = false
	w.mu.Unlock()
	switch {
	case !p.Rolled.IsZero():
		return nil, w.backUp(p)
	case p.Visible && ours:
		return nil, nil // it was found whole and in place when it closed
	case p.Live():
		return nil, w.storeLive(p)
	case lent && p.Encoded:
		return nil, w.storeLent(p)
	case p.Encoded && w.spec.Disk.Root != "":
		// If it has its name, it is the user's, whatever it holds by now.
		if has, err := w.spec.Disk.HasBack(object(p), w.spec.Staging); has || err != nil {
			return nil, err
		}
	}
	return w.storeStaged(ctx, p, known)
}

func (w *Writer) storeLive(p *state.Part) error {
	f, err := w.reopenToAppend(p)
	if err != nil {
		return err
	}
	defer f.Close()
	if p.Visible {
		return nil
	}
	return w.link(p)
}

// storeStaged only reads p's file, which may have been published already if it was lent.
func (w *Writer) storeStaged(ctx context.Context, p *state.Part, known json.RawMessage) (inferred json.RawMessage, _ error) {
	f, err := w.reopen(p, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	o, rows, written := object(p), io.NewSectionReader(f, 0, p.Size), false
	o.Write = func(out io.Writer) (err error) {
		if written = true; p.Encoded {
			return copyEncoded(out, p, f)
		}
		inferred, err = format.Encode(ctx, out, p.Encoding, rows, known)
		return err
	}
	err = w.spec.Destination.Publish(ctx, o)
	if err == nil && !written {
		// It was there already, but later parts still need its column types.
		err = o.Write(io.Discard)
	}
	return inferred, err
}
