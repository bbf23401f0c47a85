// Package disk holds the file operations that must survive a power loss.
package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WorkPrefix starts the name of each file that kayak has not finished. No glob reads those.
const WorkPrefix = ".kayak-"

// Dir is where names are resolved: an *os.Root, or Host.
type Dir interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Mkdir(name string, perm fs.FileMode) error
	Stat(name string) (fs.FileInfo, error)
}

// Host resolves names as the os package does.
type Host struct{}

// OpenFile is os.OpenFile.
func (Host) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

// Mkdir is os.Mkdir.
func (Host) Mkdir(name string, perm fs.FileMode) error { return os.Mkdir(name, perm) }

// Stat is os.Stat.
func (Host) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// SyncDir makes the entries of the directory name durable.
func SyncDir(in Dir, name string) error {
	d, err := in.OpenFile(name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return SyncClose(d)
}

// SyncClose makes f durable and closes it.
func SyncClose(f *os.File) error {
	return errors.Join(f.Sync(), f.Close())
}

// Replace puts data, durably and for its owner alone, in place of the file at path.
func Replace(path string, data []byte) error {
	temp := path + ".new"
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, SyncClose(f)); err != nil {
		return err
	}
	if err := os.Rename(temp, path); err != nil {
		return err
	}
	return SyncDir(Host{}, filepath.Dir(path))
}

// IsFull reports whether err comes of a full disk or quota.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// IgnoreMissing returns err, unless it says that a file does not exist.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// AreOnOne reports whether both paths exist, on one file system.
func AreOnOne(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && Device(infoA) == Device(infoB)
}

// Device returns the number of the file system that a file is on.
func Device(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Stat_t).Dev) //nolint:unconvert // narrower on macOS
}
