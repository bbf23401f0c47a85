package file

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kayak/internal/disk"
)

// listing is the regular files of a real directory, whether or not a glob
// matches them. What cannot be listed holds nothing to follow.
type listing struct {
	dir     string
	changed time.Time
	names   []string // sorted
}

func list(dir string) *listing {
	st, _ := stat(dir)
	l := &listing{dir: dir, changed: st.changed}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.Type().IsRegular() && !strings.HasPrefix(e.Name(), disk.WorkPrefix) {
			l.names = append(l.names, e.Name())
		}
	}
	return l
}

// isCurrent reports whether no file has come, gone or been renamed since l was
// made. If one has, a look at each name in turn may have missed it.
func (l *listing) isCurrent() bool {
	again := list(l.dir)
	return again.changed.Equal(l.changed) && slices.Equal(again.names, l.names)
}

// sight has s look at the files whose names start with prefix.
func (l *listing) sight(s *search, prefix string) (files []*sighting) {
	first, _ := slices.BinarySearch(l.names, prefix)
	for _, name := range l.names[first:] {
		if !strings.HasPrefix(name, prefix) {
			break
		}
		path := filepath.Join(l.dir, name)
		if st, err := stat(path); err == nil && st.regular {
			files = append(files, s.sight(path, st))
		}
	}
	return files
}

// isBeingPacked reports whether path is a compressed file whose original is still there.
func (l *listing) isBeingPacked(path string) bool {
	original := trimCompression(path)
	_, found := slices.BinarySearch(l.names, filepath.Base(original))
	return found && original != path
}
