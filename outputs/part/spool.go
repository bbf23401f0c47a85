package part

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"kayak/internal/disk"
)

// ErrDisturbed says that somebody else deleted, moved or changed a file that
// was being written.
var ErrDisturbed = errors.New("was deleted, moved or changed while it was being written")

// spool is the open file of a part. One goroutine appends while another syncs.
type spool struct {
	disk.Writer
	size int64

	mu     sync.Mutex // orders sync and close
	listed bool       // its entry in the directory is durable
	closed bool
	err    error // a failed sync is never tried again: the kernel forgets the failure
}

func (s *spool) append(data []byte) error {
	info, err := s.File.Stat()
	if err != nil {
		return err
	}
	if info.Size() != s.size {
		return ErrDisturbed
	}
	n, err := s.Write(data)
	s.size += int64(n)
	return err
}

// sync makes the file durable, and checks that it is still at l. The first time
// it calls syncDir too, and the last time it closes the file. After a failure
// the file stays open, so that abandon can reach it wherever it is.
func (s *spool) sync(l location, syncDir func() error, last bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.err != nil {
		return s.err
	}
	if s.err = s.Sync(); s.err == nil {
		s.err = s.check(l)
	}
	if s.err == nil && !s.listed {
		s.listed, s.err = true, syncDir()
	}
	if s.err == nil && last {
		s.closed, s.err = true, s.File.Close()
	}
	return s.err
}

func (s *spool) check(l location) error {
	ours, err := s.File.Stat()
	if err != nil {
		return err
	}
	switch found, err := os.Lstat(l.String()); {
	case errors.Is(err, fs.ErrNotExist), err == nil && !os.SameFile(ours, found):
		return ErrDisturbed
	default:
		return err
	}
}

// abandon cuts off what lies past size, and closes the file. The next writer
// would cut it too, but cannot find a file that has been moved.
func (s *spool) abandon(size int64) error {
	if s.closed {
		return nil
	}
	s.closed = true
	defer s.File.Close()
	return cut(s.File, size)
}

// cut drops, durably, what f holds past size. It syncs even if there is nothing,
// since an earlier cut may have got no further.
func cut(f *os.File, size int64) error {
	info, err := f.Stat()
	if err == nil && info.Size() > size {
		err = f.Truncate(size)
	}
	if err != nil {
		return fmt.Errorf("cut the unrecorded tail: %w", err)
	}
	return f.Sync()
}
