package file

import (
	"errors"
	"path/filepath"
	"slices"
	"time"
)

// rotation is a sign that rows of a file may now lie under another name.
type rotation struct {
	was   entry // the file's entry before that
	looks int   // for its strays so far
}

// findStrays returns entries for the files outside the globs that rotations
// left rows in. A rotation whose directory changed meanwhile stays for the
// next scan.
func (t *tracker) findStrays(s *search, now time.Time) (found []*entry) {
	// These are listed only now, so that a copy made before a truncation is in them.
	listings, isTorn := map[string]*listing{}, map[string]bool{}
	for _, r := range t.rotations {
		dir := filepath.Dir(r.was.Path)
		if listings[dir] == nil {
			listings[dir] = list(dir)
		}
		strays, isSure := t.strays(s, listings[dir], &r.was, now)
		found, isTorn[dir] = append(found, strays...), isTorn[dir] || !isSure
	}
	for dir, l := range listings {
		isTorn[dir] = isTorn[dir] || !l.isCurrent()
	}
	t.rotations = slices.DeleteFunc(t.rotations, func(r *rotation) bool {
		r.looks++
		return !isTorn[filepath.Dir(r.was.Path)] || r.looks == maxLooks
	})
	return found
}

// strays returns the copy of was, and any generations that came and went unseen.
func (t *tracker) strays(s *search, l *listing, was *entry, now time.Time) (found []*entry, isSure bool) {
	isSure = true
	live := filepath.Base(was.family)
	var files []*sighting
	for _, prefix := range slices.Compact([]string{stem(live), stem(filepath.Base(was.Path))}) {
		files = append(files, l.sight(s, prefix)...)
	}
	for _, f := range files {
		if f.entry != nil || l.isBeingPacked(f.path) {
			continue
		}
		isNamedSo := isGeneration(f.path, live) || !was.Rotated && isGeneration(f.path, was.Path)
		if !isNamedSo && !extends(f.path, was.Path) {
			continue
		}
		e := t.newEntry(f, was.Origin, now)
		e.Rotated, e.Since = true, was.Since
		var k kin
		err := e.look(func(c content) (err error) {
			_, e.Packed = c.(*inflated)
			k, err = t.findKin(e, c, now)
			return err
		})
		since := was.Since - int64(clockTick)
		isLater := f.modified > since && (f.born == 0 || f.born > since || f.inode == was.Inode)
		isUnseen := isNamedSo && isLater && was.Origin == was.family && !isBackup(e, k.twinOf)
		isSure = isSure && !errors.Is(err, errMoved)
		// One that cannot be read says so in its turn.
		if !errors.Is(err, errMoved) && (k.heirOf != nil || k.partOf != nil || isUnseen) {
			found = append(found, e)
		} else {
			f.entry = nil
		}
	}
	return found, isSure
}

// isBackup reports whether e is a copy of twin that was made without rotating it.
func isBackup(e, twin *entry) bool {
	if twin == nil {
		return false
	}
	like := different
	_ = e.look(func(c content) (err error) {
		like, err = compare(c, twin.Content)
		return err
	})
	return like == same || like == shorter && e.Modified <= twin.Modified
}
