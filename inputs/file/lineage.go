package file

import (
	"errors"
	"iter"
	"slices"
	"time"

	"kayak/internal/state"
)

// Rotation can move content to another inode: a copy before a truncation, a
// compressed file, an editor's or rsync's new version. So before a new file is
// read it is vetted against those with a like name. If it holds the content of
// one that is gone, it inherits that cursor. If it holds that of one that is
// still there, it is held for a moment to see whether that one goes.

func (t *tracker) index() {
	t.byStem = make(map[string][]*entry, len(t.entries))
	for _, e := range t.entries {
		for _, s := range slices.Compact([]string{stem(e.Path), stem(e.Origin)}) {
			t.byStem[s] = append(t.byStem[s], e)
		}
	}
}

// relatives yields the entries that e may, by its name, be a copy of.
func (t *tracker) relatives(e *entry) iter.Seq[*entry] {
	all := slices.AppendSeq(slices.Collect(stems(e.Path)), stems(e.Origin))
	slices.Sort(all)
	return func(yield func(*entry) bool) {
		for _, s := range slices.Compact(all) {
			for _, other := range t.byStem[s] {
				if other != e && other.Content.Length > 0 && !yield(other) {
					return
				}
			}
		}
	}
}

func (t *tracker) hasRelatives(e *entry) bool {
	for range t.relatives(e) {
		return true
	}
	return false
}

// kin is how a new file stands to its relatives.
type kin struct {
	heirOf *entry // gone, and the new file has all that was read of it
	partOf *entry // gone, and the new file is a copy made before its last rows
	twinOf *entry // the new file may yet turn out to be one of these
}

func (t *tracker) findKin(e *entry, c content, now time.Time) (k kin, _ error) {
	buffer := marks.Get().(*[markSize]byte)
	defer marks.Put(buffer)
	head, err := readMark(c, buffer, markSize)
	if err != nil {
		return k, err
	}
	for other := range t.relatives(e) {
		isGone := other.Gone != 0
		if !isGone && k.twinOf != nil && k.twinOf.adrift {
			continue
		}
		like := compareHead(head, other.Content)
		if like == different || t.entries[other.id] != other {
			continue
		}
		isRecent := isGone && (now.Sub(time.Unix(0, other.Gone)) < t.settle || t.isUnsettled(other))
		if isGone && !isRecent && other.Content.Length < markSize {
			continue // so little may well be written twice
		}
		// A compressed file is read that far only when it must be.
		if like == same && other.Content.Length > markSize && (isGone || !e.Packed) {
			like, err = compare(c, other.Content)
		}
		switch {
		case err != nil:
			return k, err
		case like == different:
		case !isGone && (isPackedFrom(e, other) || like == same && e.Packed && (other.adrift || other.eluded)):
			// other is about to go, with a cursor that is past those of older relatives.
			return kin{twinOf: other}, nil
		case !isGone:
			if like == same || other.eluded || len(e.Path) > len(other.Path) {
				k.twinOf = other
			}
		case like == same:
			if k.heirOf == nil || other.reached() > k.heirOf.reached() {
				k.heirOf = other
			}
		case isRecent && isEarlierCopy(e, other):
			if k.partOf == nil || other.reached() > k.partOf.reached() {
				k.partOf = other
			}
		case now.Sub(time.Unix(0, other.Gone)) < t.settle:
			k.twinOf = other
		}
	}
	return k, nil
}

// isEarlierCopy reports whether e, which starts like other and is shorter, was
// copied from it. A later log that has the same first line is younger.
func isEarlierCopy(e, other *entry) bool {
	const slack = 50 * time.Millisecond // a write's time is taken before its bytes show
	isNamedSo := isGeneration(e.Path, other.Path) || isGeneration(e.Path, other.family) || isPackedFrom(e, other)
	return isNamedSo && (e.awaits == other || e.Modified <= other.Modified+int64(slack))
}

// isPackedFrom reports whether e has the name that compressing other would give.
func isPackedFrom(e, other *entry) bool {
	return trimCompression(e.Path) == other.Path && e.Path != other.Path
}

func (t *tracker) vetAll(now time.Time) {
	var unvetted []*entry
	known := map[*entry]state.Fingerprint{} // of each, before this scan
	look := func(e *entry, see func(content) error) bool {
		err := e.look(see)
		t.missed = t.missed || errors.Is(err, errMoved)
		return err == nil
	}
	for _, e := range t.sorted() {
		if !t.isRead(e) || !e.isNew() {
			continue
		}
		if len(t.lost) > 0 || e.Content.Length == 0 && e.Size > 0 {
			t.measureAgain(e)
		}
		if e.Unread > 0 && (!e.vetted || e.awaits != nil) {
			// What cannot be read fails in its turn.
			if known[e] = e.Content; look(e, func(c content) error { return t.identify(e, c) }) {
				unvetted = append(unvetted, e)
			}
		}
	}
	t.index()
	for _, e := range unvetted {
		t.woken = append(t.woken, e)
		if !t.hasRelatives(e) {
			e.vetted = true
			e.await(nil)
		} else if !look(e, func(c content) error { return t.vet(e, c, now) }) {
			e.Content = known[e] // it may be a copy, whose loss would cost nothing
		}
	}
}

// measureAgain allows for a copy that was finished, and an original that was
// truncated, since the search saw the new file e.
func (t *tracker) measureAgain(e *entry) {
	st, err := stat(e.Path)
	switch {
	case err != nil || st.inode != e.Inode || st.size == e.Size:
		return
	case st.size > e.Size:
	case e.Content.Length > 0:
		return // the next scan finds out what that cost
	default: // the size was that of other content, which a copy may have
		t.rotations = append(t.rotations, &rotation{was: *e})
	}
	e.observe(st)
	t.touch(e)
}

// identify fingerprints the head of a new file, so that it is known before any
// of it has been read.
func (t *tracker) identify(e *entry, c content) error {
	known, err := fingerprint(c, markSize)
	if err != nil {
		return err
	}
	_, isCompressed := c.(*inflated)
	e.Content, e.Packed = known, isCompressed || e.glob.IsWholeFile()
	t.touch(e)
	return nil
}

// vet gives the new file e the cursor that is its due, or holds it.
func (t *tracker) vet(e *entry, c content, now time.Time) error {
	k, err := t.findKin(e, c, now)
	if err != nil {
		return err
	}
	e.vetted = true
	e.await(nil)
	if k.heirOf != nil {
		t.inherit(e, k.heirOf, now)
	}
	switch {
	case k.partOf != nil:
		e.SkipTo = max(e.SkipTo, k.partOf.reached())
		e.recount()
		t.touch(e)
	case k.twinOf != nil && k.heirOf == nil && (!e.adrift || k.twinOf.id < e.id):
		if e.heldSince.IsZero() {
			e.heldSince = now
		}
		if k.twinOf.adrift || now.Before(t.holdEnd(e)) {
			e.await(k.twinOf)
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
}
