package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/internal/disk"
	"kayak/internal/sandbox"
	"kayak/internal/state"
)

// sighting is a regular file that a scan came upon.
type sighting struct {
	status
	path  string  // free of links
	name  string  // as the first glob matched it
	globs []*glob // that match it
	entry *entry  // that has claimed it
}

// search is one look at the file system.
type search struct {
	readDir  dirReader
	stateDir string // free of links
	byNode   map[node]*sighting
	byInode  map[uint64][]*sighting
	byName   map[string]*sighting
	problems map[*glob][]error

	// A change in these would change the result.
	dirs, paths []string

	resolved map[string]string   // directories
	listed   map[string]*listing // where files that had moved were looked for
}

func newSearch(globs []*glob, stateDir string, readDir dirReader) *search {
	s := &search{
		readDir:  readDir,
		stateDir: stateDir,
		byNode:   map[node]*sighting{},
		byInode:  map[uint64][]*sighting{},
		byName:   map[string]*sighting{},
		problems: map[*glob][]error{},
		resolved: map[string]string{},
		listed:   map[string]*listing{},
	}
	for _, g := range globs {
		w := &walk{search: s, glob: g, entered: map[string]string{}}
		// A name such as "report [1].csv" stands for itself too.
		if _, err := os.Lstat(g.String()); err == nil || g.isLiteral() {
			s.paths = append(s.paths, g.String())
			w.add(g.rest)
		}
		if g.isLiteral() && !strings.Contains(g.rest, `\`) {
			continue
		}
		w.report(doublestar.GlobWalk(w, g.rest, func(name string, _ fs.DirEntry) error {
			w.add(name)
			return nil
		}))
	}
	return s
}

// sight returns the one sighting of the file that st describes.
func (s *search) sight(path string, st status) *sighting {
	f := s.byNode[st.node]
	if f == nil {
		f = &sighting{status: st, path: path}
		s.byNode[st.node] = f
		s.byInode[st.inode] = append(s.byInode[st.inode], f)
	}
	return f
}

// follow returns an absolute path free of links, and notes each link on the
// way, since it may be pointed elsewhere.
func (s *search) follow(path string) string {
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	realDir, known := s.resolved[dir]
	if !known {
		realDir = s.follow(dir)
		s.resolved[dir] = realDir
	}
	path = filepath.Join(realDir, filepath.Base(path))
	if _, err := os.Readlink(path); err != nil {
		return path
	}
	s.paths = append(s.paths, path)
	return resolve(path)
}

// walk is the file system as one glob sees it, from its base.
type walk struct {
	*search
	glob    *glob
	entered map[string]string // the name by which each real directory was read
}

func (w *walk) add(rel string) {
	name := filepath.Join(w.glob.base, rel)
	if w.glob.excludes(name) {
		return
	}
	path := w.follow(name)
	if w.isPrivate(path) {
		return
	}
	st, err := stat(path)
	switch {
	case err != nil:
		w.report(err)
	case st.regular:
		f := w.sight(path, st)
		if w.byName[name] = f; f.name == "" {
			f.name = name
		}
		if !slices.Contains(f.globs, w.glob) {
			f.globs = append(f.globs, w.glob)
		}
	case w.glob.isLiteral():
		w.report(fmt.Errorf(`%s is not a regular file: end a directory with a glob such as /*.log, and read a pipe with input "stdin"`, name))
	}
}

// isPrivate keeps globs out of the state directory. Rejects may be read by one
// that starts among them.
func (w *walk) isPrivate(path string) bool {
	if w.stateDir == "" || !sandbox.Contains(w.stateDir, path) {
		return false
	}
	rejects := state.Dir(w.stateDir).AllRejects()
	return !sandbox.Contains(rejects, path) || !sandbox.Contains(rejects, resolve(w.glob.base))
}

func (w *walk) report(err error) {
	isSame := func(other error) bool { return other.Error() == err.Error() }
	if err != nil && !isMissing(err) && !slices.ContainsFunc(w.problems[w.glob], isSame) {
		w.problems[w.glob] = append(w.problems[w.glob], err)
	}
}

func (w *walk) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (w *walk) Stat(rel string) (fs.FileInfo, error) {
	path := filepath.Join(w.glob.base, rel)
	w.paths = append(w.paths, path)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		w.report(err)
	}
	return info, err
}

func (w *walk) ReadDir(rel string) ([]fs.DirEntry, error) {
	dir := w.follow(filepath.Join(w.glob.base, rel))
	// Links can lead ** in circles.
	if first, again := w.entered[dir]; again && first != rel && strings.Contains(w.glob.rest, "**") || w.isPrivate(dir) {
		return nil, nil
	}
	w.entered[dir] = rel
	w.dirs = append(w.dirs, dir)
	entries, err := w.readDir(dir)
	if !w.glob.excludes(filepath.Join(w.glob.base, rel)) {
		w.report(err)
	}
	return entries, err
}

// dirReader is readDir, or what remembers its answers.
type dirReader func(dir string) ([]fs.DirEntry, error)

// readDir lists a directory, without kayak's work in progress.
func readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), disk.WorkPrefix) }), err
}
