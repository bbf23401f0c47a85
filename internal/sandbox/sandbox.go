// Package sandbox confines file outputs in two layers: a connection's root
// lies inside the data directory, and an output's path inside the root.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kayak/internal/disk"
)

// Modes of what outputs create, before the umask. Rows may be private, so
// other users get no access.
const (
	DirMode  fs.FileMode = 0o750
	FileMode fs.FileMode = 0o640
)

// ErrNoDataDir is the answer of a sandbox that has no data directory.
var ErrNoDataDir = errors.New("file outputs need --data-dir, the directory that they may write under")

// Sandbox decides where file outputs may write. Only Open changes the disk.
// Each call follows symbolic links as they are at that moment.
type Sandbox struct {
	DataDir string
	// StateDir and Declarations are directories that no output may reach.
	// Either may be empty.
	StateDir     string
	Declarations string

	resolved *sync.Map // by path; set by Frozen
}

// CheckPath refuses a path that could lead out of a root by its spelling alone.
func CheckPath(path string) error {
	switch {
	case filepath.IsAbs(path):
		return fmt.Errorf("%q is absolute: write it relative to the connection", path)
	case slices.Contains(strings.Split(path, "/"), ".."):
		return fmt.Errorf(`%q has a ".." element: write it without one`, path)
	case strings.ContainsRune(path, 0):
		return fmt.Errorf("%q has a NUL character: remove it", path)
	}
	return nil
}

// Root returns the real path of a connection's root, which need not exist.
func (s Sandbox) Root(root string) (string, error) {
	_, resolved, err := s.root(root)
	return resolved, err
}

func (s Sandbox) root(root string) (realData, realRoot string, err error) {
	if s.DataDir == "" {
		return "", "", ErrNoDataDir
	}
	if realData, err = s.Resolve(s.DataDir); err != nil {
		return "", "", err
	}
	if realRoot, err = s.Resolve(root); err != nil {
		return "", "", err
	}
	if !Contains(realData, realRoot) {
		return "", "", fmt.Errorf("the root %s is outside the data directory %s: move it inside, or change --data-dir", realRoot, realData)
	}
	return realData, realRoot, nil
}

// Dir returns the real path of a directory under root that an output may
// write in. It need not exist.
func (s Sandbox) Dir(root, dir string) (string, error) {
	realRoot, err := s.Root(root)
	if err != nil {
		return "", err
	}
	return s.dir(realRoot, dir)
}

func (s Sandbox) dir(realRoot, dir string) (string, error) {
	if err := CheckPath(dir); err != nil {
		return "", err
	}
	resolved, err := s.Resolve(filepath.Join(realRoot, dir))
	if err != nil {
		return "", err
	}
	if !Contains(realRoot, resolved) {
		return "", fmt.Errorf("%q leads by a symbolic link to %s, outside the root %s: remove the link, or choose another path", dir, resolved, realRoot)
	}
	// A directory below the declarations is fine: they are only the files
	// directly in theirs, and data often lies beside them.
	if state, err := s.Resolve(s.StateDir); s.StateDir != "" && err == nil && Contains(state, resolved) {
		return "", fmt.Errorf("%s is in the state directory: choose another path, or change --state-dir", resolved)
	}
	if declarations, err := s.Resolve(s.Declarations); s.Declarations != "" && err == nil && declarations == resolved {
		return "", fmt.Errorf("%s holds the declarations: choose another path", resolved)
	}
	return resolved, nil
}

// Open creates the directory that Dir names, if need be, and opens it so that
// no link made later can lead out of it.
func (s Sandbox) Open(root, dir string) (*os.Root, error) {
	s = s.Frozen() // its paths have most of their directories in common
	realData, realRoot, err := s.root(root)
	if err != nil {
		return nil, err
	}
	realDir, err := s.dir(realRoot, dir)
	if err != nil {
		return nil, err
	}
	if err := disk.MkdirAll(disk.Host{}, realData, DirMode); err != nil {
		return nil, err
	}
	outer, err := os.OpenRoot(realData)
	if err != nil {
		return nil, err
	}
	if outer, err = descend(outer, realRoot); err != nil {
		return nil, err
	}
	return descend(outer, realDir)
}

// descend trades outer for the directory at the real path inside it.
func descend(outer *os.Root, resolved string) (*os.Root, error) {
	defer outer.Close()
	rel, err := filepath.Rel(outer.Name(), resolved)
	if err != nil {
		return nil, err
	}
	if err := disk.MkdirAll(outer, rel, DirMode); err != nil {
		return nil, fmt.Errorf("in %s: %w", outer.Name(), err)
	}
	return outer.OpenRoot(rel)
}
