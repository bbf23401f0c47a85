package file

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// status is what the file system says of a file.
type status struct {
	node
	born     int64 // zero if unknown
	size     int64
	modified int64
	changed  time.Time // by a write or a rename, whatever modified was set to
	regular  bool
	deleted  bool
}

// node is a file's identity for as long as it exists and stays mounted.
type node struct{ device, inode uint64 }

func stat(path string) (status, error) {
	for {
		st, err := statPath(path)
		if err == nil {
			return st, nil
		} else if !errors.Is(err, unix.EINTR) {
			return st, &fs.PathError{Op: "stat", Path: path, Err: err}
		}
	}
}

func statOpen(f *os.File) (status, error) {
	var st unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &st); err != nil {
		return status{}, &fs.PathError{Op: "stat", Path: f.Name(), Err: err}
	}
	return fromStat(&st), nil
}

func fromStat(st *unix.Stat_t) status {
	return status{
		node:     node{uint64(st.Dev), st.Ino}, //nolint:unconvert // Dev is narrower on macOS
		size:     st.Size,
		modified: st.Mtim.Nano(),
		changed:  time.Unix(st.Ctim.Unix()),
		regular:  st.Mode&unix.S_IFMT == unix.S_IFREG,
		deleted:  st.Nlink == 0,
	}
}

// errMoved says that a path leads to another file than at the last scan.
var errMoved = errors.New("the file was moved")

// open opens the file at path that has this inode. Whatever has taken its place cannot block.
func open(path string, inode uint64) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if isMissing(err) {
		return nil, errMoved
	} else if err != nil {
		return nil, err
	}
	st, err := statOpen(f)
	if err == nil && (st.inode != inode || !st.regular) {
		err = errMoved
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
