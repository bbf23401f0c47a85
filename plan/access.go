package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// writableDir tells whether files could be made in dir, without making any.
// If dir does not exist, its nearest ancestor that does decides.
func writableDir(dir string) (exists bool, err error) {
	if err := checkLength(dir); err != nil {
		return false, err
	}
	info, err := os.Stat(dir)
	switch {
	case err == nil && !info.IsDir():
		return false, fmt.Errorf("%s is a file, where a directory is needed: move it away, or choose another path", dir)
	case err == nil:
		// Reading is needed to sync the directory.
		return true, writable(dir, info, unix.R_OK|unix.W_OK|unix.X_OK)
	case filepath.Dir(dir) == dir:
		return false, err
	}
	if _, above := writableDir(filepath.Dir(dir)); above != nil || errors.Is(err, fs.ErrNotExist) {
		return false, above
	}
	return false, fmt.Errorf("%w: choose another path", err)
}

// checkLength refuses a name that is too long, which the system does not tell
// until the directory above it exists.
func checkLength(path string) error {
	const longest = 255
	if name := filepath.Base(path); len(name) > longest {
		return fmt.Errorf("the name %.40s... is longer than %d bytes: shorten it", name, longest)
	}
	return nil
}

// writable asks access(2) about an existing file or directory. That lets root
// write anywhere, but nobody takes away every write bit by accident.
func writable(path string, info fs.FileInfo, mode uint32) error {
	switch err := unix.Access(path, mode); {
	case errors.Is(err, unix.EROFS):
		return fmt.Errorf("%s is on a read-only file system: mount it for writing, or choose another path", path)
	case info.Mode().Perm()&0o222 == 0:
		return fmt.Errorf("%s is not writable by anybody (mode %04o): allow writing with chmod, or choose another path", path, info.Mode().Perm())
	case err != nil:
		return fmt.Errorf("%s is not writable by user %d (%w): change its owner or mode, or choose another path", path, os.Getuid(), err)
	}
	return nil
}

// writableFile tells whether an output could have the file at path, in a
// directory known to be writable. One that appends must also write to it.
func writableFile(path string, appends bool) (exists bool, err error) {
	if err := checkLength(path); err != nil {
		return false, err
	}
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case info.IsDir():
		return true, fmt.Errorf("%s is a directory: name a file in it", path)
	case info.Mode().Type() == fs.ModeSymlink && !appends:
	case !info.Mode().IsRegular():
		return true, fmt.Errorf("%s is not a regular file: move it away, or choose another path", path)
	case appends:
		return true, writable(path, info, unix.R_OK|unix.W_OK)
	}
	return true, nil
}
