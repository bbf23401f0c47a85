package keys

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"kayak/internal/disk"
	"kayak/internal/state"
)

// Open reads the journal in dir that a durable checkpoint describes, and cuts
// away all else that is there. It creates nothing until there is a key to keep.
func Open(dir string, cursor state.KeysCursor) (*Journal, error) {
	f := files{dir, cursor.Journal}
	if err := f.tidy(cursor); err != nil {
		return nil, err
	}
	if _, err := os.Stat(f.waiver()); err == nil || cursor.Journal == "" {
		f.journal, cursor = state.NewID(), state.KeysCursor{}
	}
	j := &Journal{
		files:   f,
		limit:   Limit,
		cursor:  state.KeysCursor{Journal: f.journal, First: cursor.First, Next: cursor.First},
		claims:  make(map[Key]chan struct{}),
		written: cursor.Next,
		needed:  cursor.First,
		removed: cursor.First,
	}
	buf := make([]byte, min(perSegment, cursor.Next-cursor.First)*recordSize)
	for j.cursor.Next < cursor.Next {
		data := buf[:min(perSegment, cursor.Next-j.cursor.Next)*recordSize]
		if err := f.readAt(j.cursor.Next, data); err != nil {
			return nil, err
		}
		for ; len(data) > 0; data = data[recordSize:] {
			r, ok := decodeRecord(data, j.cursor.Next)
			if !ok {
				return nil, f.damaged(j.cursor.Next)
			}
			j.index(r)
		}
	}
	return j, f.cut(cursor.Next)
}

// files finds records on disk by their numbers. It holds no file open.
type files struct{ dir, journal string }

func (f files) path(number int64) string {
	return filepath.Join(f.dir, fmt.Sprintf("%s-%06d", f.journal, number/perSegment))
}

func offset(number int64) int64 { return number % perSegment * recordSize }

// waiver is the file by which an operator gives up a damaged journal. Missing
// files cannot mean that, or a partial restore would forget keys in silence.
func (f files) waiver() string { return f.dir + "-" + f.journal + ".forget" }

func (f files) damaged(number int64) error {
	return fmt.Errorf("state %w: %s is damaged or missing: restore it from a backup, or create the empty file %s "+
		"to forget the pipeline's idempotency keys, so that a retry of an earlier request lands a second time",
		state.ErrNeedsRepair, f.path(number), f.waiver())
}

// tidy deletes the files that lie outside cursor.
func (f files) tidy(cursor state.KeysCursor) error {
	keep := make(map[string]bool)
	for number := cursor.First; number < cursor.Next; number += perSegment {
		keep[f.path(number)] = true
	}
	entries, err := os.ReadDir(f.dir)
	errs := []error{disk.IgnoreMissing(err)}
	for _, e := range entries {
		if path := filepath.Join(f.dir, e.Name()); !keep[path] {
			errs = append(errs, os.Remove(path))
		}
	}
	return errors.Join(errs...)
}

// cut drops the records from next on.
func (f files) cut(next int64) error {
	if offset(next) == 0 {
		return nil
	}
	return os.Truncate(f.path(next), offset(next))
}

func (f files) remove(number int64) error { return disk.IgnoreMissing(os.Remove(f.path(number))) }

func (f files) read(number int64) (Record, error) {
	var data [recordSize]byte
	if err := f.readAt(number, data[:]); err != nil {
		return Record{}, err
	}
	r, ok := decodeRecord(data[:], number)
	if !ok {
		return Record{}, f.damaged(number)
	}
	return r, nil
}

func (f files) readAt(number int64, data []byte) error {
	file, err := os.Open(f.path(number))
	if err == nil {
		defer file.Close()
		_, err = file.ReadAt(data, offset(number))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
		return f.damaged(number)
	}
	return err
}

// write stores records durably, the first of them under number.
func (f files) write(number int64, records []byte) error {
	for len(records) > 0 {
		n := min(int64(len(records)), perSegment*recordSize-offset(number))
		if err := f.writeAt(number, records[:n]); err != nil {
			return fmt.Errorf("save idempotency keys: %w", err)
		}
		number, records = number+n/recordSize, records[n:]
	}
	return nil
}

func (f files) writeAt(number int64, records []byte) error {
	flag, isNew := os.O_WRONLY, offset(number) == 0
	if isNew {
		flag |= os.O_CREATE
		if err := disk.MkdirAll(disk.Host{}, f.dir, 0o700); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(f.path(number), flag, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(records, offset(number))
	if err := errors.Join(err, disk.SyncData(file), file.Close()); err != nil || !isNew {
		return err
	}
	return disk.SyncDir(disk.Host{}, f.dir)
}
