package file

import (
	"path/filepath"
	"slices"
	"time"

	"kayak/internal/state"
)

// Rotation can move content to another inode: a copy before a truncation, a
// compressed file, an editor's or rsync's new version. So before a new file is
// read it is vetted against those with a like name. If it holds the content of
// one that is gone, it inherits that cursor. If it holds that of one that is
// still there, it is held for a moment to see whether that one goes.

// loss is a file that is gone, until it is known what that cost.
type loss struct {
	*entry
	reason string
	blind  bool // more may have been written to it unseen
}

func (t *tracker) lose(e *entry, now time.Time, reason string) {
	t.release(e)
	e.Gone, e.device, e.adrift, e.awaits = now.UnixNano(), 0, false, nil
	t.count(e)
	t.lost = append(t.lost, loss{e, reason, t.blind})
}

// gap returns the report of l, if it calls for one.
func (l loss) gap(now time.Time) (state.Gap, bool) {
	gap := state.Gap{Time: now, Source: l.Path, Reason: l.reason + " before it was read to its end", Bytes: l.Unread}
	if l.glob == nil || l.Refused && l.isNew() {
		return gap, false
	}
	if l.Unread > 0 {
		return gap, true
	}
	gap.Reason = l.reason + " while kayak was not reading, so any rows added since it last did are lost"
	return gap, l.blind && !l.Rotated && !l.Packed
}

func (t *tracker) index() {
	t.byStem = make(map[string][]*entry, len(t.entries))
	for _, e := range t.entries {
		for _, s := range slices.Compact([]string{stem(e.Path), stem(e.Origin)}) {
			t.byStem[s] = append(t.byStem[s], e)
		}
	}
}

// relatives returns the entries that e may be a copy of.
func (t *tracker) relatives(e *entry) (all []*entry) {
	for _, path := range slices.Compact([]string{e.Path, e.Origin}) {
		for s := range stems(path) {
			for _, other := range t.byStem[s] {
				if other != e && t.entries[other.id] == other && other.Content.Length > 0 && !slices.Contains(all, other) {
					all = append(all, other)
				}
			}
		}
	}
	return all
}

// kin is how a new file stands to its relatives.
type kin struct {
	heirOf *entry // gone, and the new file has all that was read of it
	partOf *entry // gone, and the new file is a copy made before its last rows
	twinOf *entry // the new file may yet turn out to be one of these
}

func (t *tracker) findKin(e *entry, c content, now time.Time) (k kin, _ error) {
	for _, other := range t.relatives(e) {
		isGone, known := other.Gone != 0, other.Content
		isRecent := now.Sub(time.Unix(0, other.Gone)) < t.settle || e.awaits == other && t.isUnsettled(other)
		if isGone && !isRecent && known.Length < markSize {
			continue // so little may well be written twice
		}
		if !isGone && e.Packed {
			known = headOf(known)
		}
		like, err := compare(c, known)
		switch {
		case err != nil:
			return k, err
		case like == different:
		case !isGone:
			if like == same || len(e.Path) > len(other.Path) {
				k.twinOf = other
			}
		case like == same:
			if k.heirOf == nil || known.Length > k.heirOf.Content.Length {
				k.heirOf = other
			}
		case isRecent && isEarlierCopy(e, other):
			k.partOf = other
		case now.Sub(time.Unix(0, other.Gone)) < t.settle:
			k.twinOf = other
		}
	}
	return k, nil
}

func (t *tracker) isUnsettled(e *entry) bool {
	return slices.ContainsFunc(t.lost, func(l loss) bool { return l.entry == e })
}

// isEarlierCopy reports whether e, which starts like other and is shorter, was
// copied from it. A later log that has the same first line is younger.
func isEarlierCopy(e, other *entry) bool {
	const slack = 50 * time.Millisecond // a write's time is taken before its bytes show
	isNamedSo := isGeneration(e.Path, other.Path) || trimCompression(e.Path) == other.Path && e.Path != other.Path
	return isNamedSo && e.Modified <= other.Modified+int64(slack)
}

func (t *tracker) vetAll(now time.Time) {
	var unvetted []*entry
	for _, e := range t.sorted() {
		if t.isRead(e) && e.isNew() && e.Unread > 0 && (!e.vetted || e.awaits != nil) {
			// What cannot be read fails in its turn.
			if e.look(func(c content) error { return t.identify(e, c) }) == nil {
				unvetted = append(unvetted, e)
			}
		}
	}
	t.index()
	for _, e := range unvetted {
		t.woken = append(t.woken, e)
		if e.vetted = len(t.relatives(e)) == 0; !e.vetted {
			_ = e.look(func(c content) error { return t.vet(e, c, now) })
		} else {
			e.awaits = nil
		}
	}
}

// identify fingerprints the head of a new file, so that it is known before any
// of it has been read.
func (t *tracker) identify(e *entry, c content) error {
	known, err := fingerprint(c, markSize)
	if err != nil {
		return err
	}
	_, isCompressed := c.(*inflated)
	e.Content, e.Packed = known, isCompressed || e.glob.Format == "parquet"
	t.touch(e)
	return nil
}

// vet gives the new file e the cursor that is its due, or holds it.
func (t *tracker) vet(e *entry, c content, now time.Time) error {
	k, err := t.findKin(e, c, now)
	if err != nil {
		return err
	}
	e.vetted, e.awaits = true, nil
	switch {
	case k.heirOf != nil:
		t.inherit(e, k.heirOf, now)
	case k.partOf != nil:
		e.SkipTo = k.partOf.Offset
		e.recount()
		t.touch(e)
	case k.twinOf != nil:
		if e.heldSince.IsZero() {
			e.heldSince = now
		}
		if k.twinOf.adrift || now.Before(t.holdEnd(e)) {
			e.awaits = k.twinOf
		}
	}
	return nil
}

// holdEnd returns when a twin is taken for a file in its own right.
func (t *tracker) holdEnd(e *entry) time.Time {
	const (
		syncRate = 20 << 20 // bytes a second: logrotate syncs a copy before it truncates
		patience = 5        // times as long, for one that keeps growing
	)
	wait := t.settle + time.Duration(e.Size/syncRate)*time.Second
	end, limit := e.changed.Add(wait), e.heldSince.Add(patience*wait)
	if end.After(limit) && !e.Packed {
		return limit
	}
	return end
}

// inherit makes e carry on from the cursor of old.
func (t *tracker) inherit(e, old *entry, now time.Time) {
	if short := old.Size - e.Size; short > 0 && !e.Packed && !old.Packed && t.isUnsettled(old) {
		t.gaps = append(t.gaps, state.Gap{Time: now, Source: old.Path, Bytes: short, Reason: "its last rows are not in the copy that took its place"})
	}
	t.remove(e)
	t.remove(old)
	e.id, t.entries[old.id] = old.id, e
	e.Progress, e.Content, e.SkipTo, e.Since = old.Progress, old.Content, old.SkipTo, old.Since
	if old.glob != nil {
		t.setOrigin(e, old.Origin)
	}
	e.recount()
	t.touch(e)
	t.lost = slices.DeleteFunc(t.lost, func(l loss) bool { return l.entry == old })
}

// strays returns entries for the files outside the globs that a rotation of
// was left rows in: its copy, and any generations that came and went unseen.
func (t *tracker) strays(s *search, was *entry, now time.Time) (found []*entry) {
	live := filepath.Join(filepath.Dir(was.Path), filepath.Base(was.family))
	for _, f := range s.list(filepath.Dir(was.Path)) {
		isNamedSo := isGeneration(f.path, live) || !was.Rotated && isGeneration(f.path, was.Path)
		if f.entry != nil || !isNamedSo && !extends(f.path, was.Path) {
			continue
		}
		e := t.newEntry(f, was.Origin, now)
		e.Rotated = true
		var k kin
		err := e.look(func(c content) (err error) {
			_, e.Packed = c.(*inflated)
			k, err = t.findKin(e, c, now)
			return err
		})
		isLater := f.modified > was.Since && (f.born == 0 || f.born > was.Since)
		isUnseen := isNamedSo && isLater && !t.isBackup(e, k.twinOf) && was.Origin == was.family
		if err == nil && (k.heirOf != nil || k.partOf != nil || isUnseen) {
			found = append(found, e)
		} else {
			f.entry = nil
		}
	}
	return found
}

// isBackup reports whether e is a copy of twin that was made without rotating it.
func (t *tracker) isBackup(e, twin *entry) bool {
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
