package file

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"kayak/inputs/decode"
	"kayak/inputs/parquet"
	"kayak/internal/batch"
)

// unpacker reads a compressed or a Parquet file from start to end.
type unpacker struct {
	entry *entry
	file  *os.File
	size  int64 // of the file when it began
	began time.Time

	inflated *inflated
	parquet  *parquet.Reader
}

func (u *unpacker) close() {
	if u.inflated != nil {
		u.inflated.Close()
	}
	u.file.Close()
	// Each pass starts from the top, so a file that keeps growing must wait.
	u.entry.rested = time.Now().Add(4 * time.Since(u.began))
}

// startUnpacking takes f over.
func (t *tail) startUnpacking(b *batch.Batch, e *entry, f *os.File, now time.Time) (more bool, err error) {
	if f == e.handle {
		t.disown(e)
	}
	switch {
	case e.Unread == 0:
		return false, f.Close()
	case t.unpacking != nil: // it has only now turned out to be packed
		return true, f.Close()
	case now.Before(e.rested):
		t.wakeAt(e, e.rested)
		return false, f.Close()
	}
	u := &unpacker{entry: e, file: f, size: e.Size, began: now}
	t.unpacking, e.begun = u, true // others wait for it now, so it may wait for none
	c := newContent(f, e.Size)
	u.inflated, _ = c.(*inflated)
	if err := check(c, e.Content); err != nil {
		e.Modified = 0 // the scan trusts a packed file that seems unchanged
		return false, err
	}
	return t.unpack(b)
}

func (t *tail) unpack(b *batch.Batch) (more bool, err error) {
	u, e := t.unpacking, t.unpacking.entry
	if e.glob.Format == "parquet" {
		more, err = u.readParquet(b)
	} else {
		more, err = t.readInflated(b, u)
	}
	if !more && err == nil {
		e.Unread, e.Refused = max(0, e.Size-u.size), false
	}
	if !more && !t.env.Once && (e.Size != u.size || e.isChanged()) {
		t.wakeAt(e, time.Now())
	}
	t.touch(e)
	return more, err
}

func (t *tail) readInflated(b *batch.Batch, u *unpacker) (more bool, _ error) {
	e, z, end := u.entry, u.inflated, decode.Open
	if z == nil {
		e.Packed = false // it was taken for Parquet under other settings
		e.recount()
		t.wakeAt(e, time.Now())
		return false, nil
	}
	if errors.Is(z.err, io.EOF) {
		end = decode.Final
	}
	next, moved, err := t.step(b, e, z, end)
	if err != nil {
		return false, err
	}
	if next.Offset != e.Offset {
		known, err := fingerprint(z, next.Offset)
		if err != nil {
			return false, err
		}
		e.Content = known
	}
	e.Unread = max(1, z.unread())
	canSkip := z.offset+int64(len(z.buffer)) >= e.SkipTo
	switch {
	case t.advance(b, e, next, moved, canSkip):
		return true, nil
	case errors.Is(z.err, io.EOF):
		return end != decode.Final, nil
	}
	return false, fmt.Errorf("cannot decompress it past line %d, so it is damaged or still being written: %w", e.Line, z.err)
}

func (u *unpacker) readParquet(b *batch.Batch) (more bool, _ error) {
	e := u.entry
	if u.parquet == nil {
		if err := u.openParquet(); err != nil {
			return false, err
		}
	}
	b.Start.Line = e.Line
	rows, err := u.parquet.Read(b)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	e.Line += int64(rows)
	return err == nil, err
}

func (u *unpacker) openParquet() (err error) {
	if u.inflated != nil {
		return errors.New("a Parquet file cannot be read through gzip or zstd: decompress it first")
	}
	if u.parquet, err = parquet.Open(u.file, u.size); err != nil {
		return err
	}
	// Parquet is never appended to, so another footer means another file.
	whole, err := fingerprint(u.file, u.size)
	if err != nil {
		return err
	}
	u.entry.Content = whole
	return u.parquet.Skip(u.entry.Line)
}
