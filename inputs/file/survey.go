package file

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"kayak/internal/state"
	"kayak/schema"
)

// Found is what one input block would read.
type Found struct {
	Input      *schema.FileInput
	Files      []string // those that it matches, readable or not; absolute and sorted
	Unreadable []error  // each names its file or directory
	Bytes      int64    // in Files, on disk
	// Unread is what lies past the cursors, also in files that were rotated out
	// of the glob. It is all of Bytes when "earliest" starts over.
	Unread int64
}

// Surveyor looks at the inputs of many pipelines at one moment, and lists each
// directory once for all of them. Any goroutine may use it.
type Surveyor struct {
	StateDir string // free of links

	listings sync.Map // by directory
}

func (sv *Surveyor) readDir(dir string) ([]fs.DirEntry, error) {
	once, _ := sv.listings.LoadOrStore(dir, sync.OnceValues(func() ([]fs.DirEntry, error) { return readDir(dir) }))
	return once.(func() ([]fs.DirEntry, error))()
}

// Survey reports on each of a pipeline's file blocks, in order, and changes nothing.
func (sv *Surveyor) Survey(ins []*schema.FileInput, cursors state.Cursors) []Found {
	t := newTracker(ins, cursors, "", usualTiming)
	t.stateDir, t.readDir = sv.StateDir, sv.readDir
	t.skipsVetting = len(cursors.Files) == 0
	s := t.scan(time.Now())
	all := make([]Found, len(ins))
	for i, g := range t.globs {
		found := Found{Input: g.FileInput, Unreadable: s.problems[g]}
		for _, f := range s.byNode {
			matched := slices.Contains(f.globs, g)
			if f.entry != nil && (matched || f.entry.glob == g) {
				found.Unread += f.entry.Unread
			}
			if !matched {
				continue
			}
			found.Files, found.Bytes = append(found.Files, f.name), found.Bytes+f.size
			if handle, err := open(f.path, f.inode); err == nil {
				handle.Close()
			} else if !errors.Is(err, errMoved) {
				found.Unreadable = append(found.Unreadable, err)
			}
		}
		slices.Sort(found.Files)
		slices.SortFunc(found.Unreadable, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
		all[i] = found
	}
	return all
}
