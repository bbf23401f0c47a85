package file

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"kayak/schema"
)

// scan finds what has become of each known file, and which files are new.
func (t *tracker) scan(now time.Time) *search {
	s := t.search()
	t.absorb(s, now)
	return s
}

// absorb brings the entries up to date with s. The files may have changed since.
func (t *tracker) absorb(s *search, now time.Time) {
	t.missed = false
	all := t.sorted()
	// A file that was truncated is its new cursor's, even if it starts as it once did.
	slices.SortStableFunc(all, func(a, b *entry) int { return cmp.Compare(a.Gone, b.Gone) })
	for _, e := range all {
		was := *e
		if t.follow(s, e, now) && was.glob != nil {
			t.rotations = append(t.rotations, &rotation{was: was})
		}
	}

	var arrivals []*entry
	for _, f := range s.byNode {
		if f.entry == nil && f.name != "" {
			arrivals = append(arrivals, t.newEntry(f, f.name, now))
		}
	}
	t.index()
	arrivals = append(arrivals, t.findStrays(s, now)...)
	slices.SortFunc(arrivals, olderFirst)
	for _, e := range arrivals {
		t.lastID++
		e.id, t.entries[t.lastID] = t.lastID, e
		t.touch(e)
		t.woken = append(t.woken, e)
	}
	if !t.skipsVetting {
		t.vetAll(now)
	}
	t.skipFirstSight(arrivals)

	for _, f := range s.byNode {
		if e := f.entry; e != nil && t.isRead(e) && e.Rotated != s.isRotated(e, f) {
			e.Rotated = !e.Rotated
			t.touch(e)
			t.woken = append(t.woken, e)
		}
	}
	t.prune(now)
	t.blind = false
}

// search looks again whenever a file seems to be gone, since a look misses one
// that is renamed meanwhile.
func (t *tracker) search() *search {
	var missed map[*entry]bool
	for looks := 1; ; looks++ {
		s, missing, isSure := newSearch(t.globs, t.stateDir, t.readDir), map[*entry]bool{}, true
		for _, e := range t.entries {
			if f, reachable := s.locate(e); f == nil && reachable && e.Gone == 0 && e.handle == nil {
				missing[e], isSure = true, isSure && missed[e]
			}
		}
		for _, l := range s.listed {
			isSure = isSure && (len(missing) == 0 || l.isCurrent())
		}
		if missed = missing; isSure || looks == maxLooks {
			return s
		}
	}
}

// follow brings e up to date, and reports whether its file may have been rotated.
func (t *tracker) follow(s *search, e *entry, now time.Time) (rotated bool) {
	f, reachable := s.locate(e)
	switch {
	case !reachable, f == nil && e.Gone != 0:
		return false
	case f == nil && e.handle != nil:
		rotated, e.adrift = !e.adrift, true
		// It must have a fingerprint before any copy of it is vetted.
		if st, err := statOpen(e.handle); err == nil && e.Content.Length == 0 && e.observe(st) {
			t.touch(e)
		}
		t.woken = append(t.woken, e)
		return rotated
	case f == nil:
		t.lose(e, now, "it was deleted or moved away")
		return true
	}
	if e.glob == nil && f.name != "" {
		t.setOrigin(e, f.name)
		t.touch(e)
	}
	isFirstLook := e.device == 0 || e.Gone != 0
	if !t.verify(e, f, now) {
		if rotated = e.Gone == 0; rotated {
			t.lose(e, now, "it was truncated or overwritten")
		}
		return rotated
	}
	// Rows may have been written to an empty file, or to the successor of a
	// rotated one, and rotated out, all unseen.
	rotated = e.Path != f.path || f.size < e.Size || e.Content.Length == 0 && e.Modified != f.modified || e.Rotated && t.blind
	delete(t.lost, e)
	moved := e.Path != f.path || e.Gone != 0 || e.Born != f.born
	f.entry, e.device, e.Born, e.Path, e.Gone, e.adrift = e, f.device, f.born, f.path, 0, false
	changed := e.glob != nil && !e.eluded && e.observe(f.status)
	if changed || moved {
		t.touch(e)
	}
	if changed || moved || isFirstLook {
		t.count(e)
		t.woken = append(t.woken, e)
	}
	return rotated
}

// locate returns the unclaimed file that has e's inode. It reports false if
// there is no telling whether it exists.
func (s *search) locate(e *entry) (_ *sighting, reachable bool) {
	find := func() (found *sighting) {
		for _, f := range s.byInode[e.Inode] {
			// An open file's inode cannot have been given to another.
			isSame := e.handle != nil || e.Born == f.born || e.Born == 0 || f.born == 0
			if isSame && f.entry == nil && (e.device == 0 || e.device == f.device) && (found == nil || f.path == e.Path) {
				found = f
			}
		}
		// Nothing else vouches for an empty file under a name of another kind.
		if found != nil && found.name == "" && found.born == 0 && e.handle == nil && e.Content.Length == 0 && !extends(found.path, e.Path) {
			return nil
		}
		return found
	}
	if f := find(); f != nil || e.Gone != 0 {
		return f, true
	}
	st, err := stat(e.Path)
	if err != nil && !isMissing(err) {
		return nil, false
	}
	if err == nil && st.regular {
		s.sight(e.Path, st)
	}
	if f := find(); f != nil {
		return f, true
	}
	if dir := filepath.Dir(e.Path); s.listed[dir] == nil {
		s.listed[dir] = list(dir)
		s.listed[dir].sight(s, "")
	}
	return find(), true
}

// verify reports whether f still starts with e's content. What cannot be read
// passes, and fails in its turn. So does what has just been renamed, but then
// its size may be that of other content, and is left for the next scan.
func (t *tracker) verify(e *entry, f *sighting, now time.Time) bool {
	e.eluded = false
	isUnchanged := f.size == e.Size && f.modified == e.Modified
	if e.glob == nil || e.Content.Length == 0 || isUnchanged && (e.verified || e.Packed) {
		return true
	}
	probe := entry{FileCursor: e.FileCursor, handle: e.handle}
	probe.Path, probe.Size = f.path, f.size
	like := same
	err := probe.look(func(c content) (err error) {
		if like, err = compare(c, e.Content); err != nil {
			like = same
		}
		return err
	})
	e.eluded = errors.Is(err, errMoved)
	t.missed = t.missed || e.eluded
	// A second change may come before the file system's clock ticks.
	e.verified = !e.eluded && now.Sub(f.changed) > t.settle
	return like == same
}

// look calls see with e's content.
func (e *entry) look(see func(content) error) error {
	f, done, err := e.open()
	if err != nil {
		return err
	}
	defer done()
	c := newContent(f, e.Size)
	defer c.Close()
	return see(c)
}

func (t *tracker) newEntry(f *sighting, origin string, now time.Time) *entry {
	e := &entry{device: f.device}
	e.Path, e.Inode, e.Born, e.Since = f.path, f.inode, f.born, now.UnixNano()
	t.setOrigin(e, origin)
	e.observe(f.status)
	f.entry = e
	return e
}

// isRotated reports whether e, which is f, has made way for a newer file.
func (s *search) isRotated(e *entry, f *sighting) bool {
	isOther := func(name string) bool { return s.byName[name] != nil && s.byName[name] != f }
	return f.name == "" || isOther(e.Origin) || isOther(e.family)
}

// skipFirstSight passes over what a "latest" glob finds in its first search.
func (t *tracker) skipFirstSight(arrivals []*entry) {
	for _, e := range arrivals {
		if e.glob.ReadStrategy != schema.ReadLatest || !e.isNew() || slices.Contains(t.searched, e.glob.String()) {
			continue
		}
		e.await(nil)
		if e.Unread, e.vetted = 0, true; !e.Packed {
			e.SkipTo = e.Size
		}
		t.touch(e)
	}
	for _, g := range t.globs {
		if pattern := g.String(); !slices.Contains(t.searched, pattern) {
			t.searched = append(slices.Clip(t.searched), pattern)
		}
	}
}

// prune drops the cursors of files long gone.
func (t *tracker) prune(now time.Time) {
	gone := slices.DeleteFunc(slices.Collect(maps.Values(t.entries)), func(e *entry) bool { return e.Gone == 0 })
	slices.SortFunc(gone, func(a, b *entry) int { return cmp.Compare(b.Gone, a.Gone) })
	for i, e := range gone {
		if age := now.Sub(time.Unix(0, e.Gone)); age > keepGone || i >= maxGone {
			t.remove(e)
		}
	}
}
