package schema

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxFileBytes bounds a declaration, variable or secret file.
const maxFileBytes = 4 << 20

// Source is a file that a Config depends on: declarations, variables or a secret.
type Source struct {
	Path    string
	Sum     [sha256.Size]byte // of its bytes; never store or show it, as the file may be a secret
	Missing bool              // it could not be read
}

// Files returns the paths of the declaration files in dir, sorted. It leaves
// out any that is one of varFiles.
func Files(dir string, varFiles ...string) ([]string, error) {
	return listFiles(dir, Options{VarFiles: varFiles})
}

func listFiles(dir string, opts Options) (paths []string, err error) {
	var entries []fs.DirEntry
	if opts.FS != nil {
		entries, err = fs.ReadDir(opts.FS, ".")
	} else {
		entries, err = os.ReadDir(dir)
	}
	for _, entry := range entries {
		name := entry.Name()
		if filepath.Ext(name) != ".hcl" || strings.HasPrefix(name, ".") || entry.IsDir() {
			continue
		}
		path := filepath.Join(dir, name)
		if !slices.ContainsFunc(opts.VarFiles, func(varFile string) bool { return sameFile(varFile, path) }) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Stale reports whether the content of a source, or the set of declaration
// files, has changed since Load. It reads them, and parses nothing.
func (c *Config) Stale() bool {
	// A directory that cannot be listed has no files, as for Load.
	if listed, _ := listFiles(c.Dir, c.opts); !slices.Equal(listed, c.listed) {
		return true
	}
	return slices.ContainsFunc(c.Sources, func(was Source) bool {
		_, now, _ := c.readSource(was.Path) // now.Missing tells of a failure
		return now != was
	})
}

// read returns a file's bytes, and records it as a source.
func (l *loader) read(path string) ([]byte, error) {
	data, source, err := l.readSource(path)
	l.Sources = append(l.Sources, source)
	return data, err
}

func (c *Config) readSource(path string) ([]byte, Source, error) {
	f, err := c.open(path)
	var data []byte
	if err == nil {
		defer f.Close()
		data, err = readBounded(f)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, Source{Path: path, Missing: true}, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return data, Source{Path: path, Sum: sha256.Sum256(data)}, nil
}

// open prefers Options.FS for what lies in the directory, so that a baseline
// has its own variable files too.
func (c *Config) open(path string) (fs.File, error) {
	if c.opts.FS != nil {
		if name, ok := within(c.Dir, path); ok {
			if f, err := c.opts.FS.Open(name); !errors.Is(err, fs.ErrNotExist) || slices.Contains(c.listed, path) {
				return f, err
			}
		}
	}
	// Without O_NONBLOCK, opening a named pipe would wait for a writer.
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// within returns path relative to dir, if it is spelt as lying there.
func within(dir, path string) (string, bool) {
	absDir, errDir := filepath.Abs(dir)
	absPath, errPath := filepath.Abs(path)
	rel, err := filepath.Rel(absDir, absPath)
	return rel, errors.Join(errDir, errPath, err) == nil && filepath.IsLocal(rel)
}

func readBounded(f fs.File) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	return data, err
}
