package file

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"kayak/internal/state"
	"kayak/schema"
)

// entry is a file with its cursor.
type entry struct {
	id uint64 // older files have lower ones
	state.FileCursor
	glob   *glob // nil while none asks for it
	family string

	device   uint64    // zero until it is seen
	changed  time.Time // as last seen
	verified bool      // Content was last compared well after Modified
	handle   *os.File  // if it stays open between turns
	// eluded is set if it was renamed as the last scan verified it, so Content may be gone.
	eluded bool
	// adrift is set while only the handle leads to it.
	adrift bool
	// vetted is set if it is known, at its Size, to be no copy of another file.
	vetted bool
	// awaits is the file that it may turn out to be a copy of, since heldSince.
	awaits    *entry
	heldSince time.Time
	awaitedBy int

	lag int64 // its share in the tracker's
	schedule
}

// isNew reports whether nothing of e has been read or passed over.
func (e *entry) isNew() bool { return e.Offset == 0 && e.Line == 0 && e.SkipTo == 0 }

// reached returns the offset before which no row is left to send.
func (e *entry) reached() int64 { return max(e.Offset, e.SkipTo) }

func (e *entry) await(original *entry) {
	if e.awaits != nil {
		e.awaits.awaitedBy--
	}
	if e.awaits = original; original != nil {
		original.awaitedBy++
	}
}

// cursor returns what is to be remembered of e. One that may be a copy has no
// content of its own yet, for a loss to cost or an heir to be known by.
func (e *entry) cursor() state.FileCursor {
	c := e.FileCursor
	if e.awaits != nil {
		c.Content = state.Fingerprint{}
	}
	return c
}

// observe records how large the file is now, and reports whether it changed.
func (e *entry) observe(st status) bool {
	e.changed = st.changed
	if st.size == e.Size && st.modified == e.Modified {
		return false
	}
	e.Size, e.Modified, e.vetted = st.size, st.modified, false
	e.recount()
	return true
}

func (e *entry) recount() {
	if e.Unread = e.Size; !e.Packed {
		e.Unread = max(0, e.Size-e.reached())
	}
}

// open returns the file, and a function to call when done with it.
func (e *entry) open() (*os.File, func(), error) {
	if e.handle != nil {
		return e.handle, func() {}, nil
	}
	f, err := open(e.Path, e.Inode)
	return f, func() { f.Close() }, err
}

// tracker knows which file each cursor stands for. It only reads.
type tracker struct {
	readDir dirReader
	timing
	globs    []*glob
	stateDir string
	searched []string // the patterns that have had their first search

	entries map[uint64]*entry
	lastID  uint64
	byStem  map[string][]*entry
	// blind is set while rows may have come and gone unseen since the last scan.
	blind bool
	// skipsVetting is set for one look with no cursor that a new file could inherit.
	skipsVetting bool
	// missed is set if a file was renamed as the last scan looked into it.
	missed bool

	dirty     map[uint64]struct{} // entries that have changed or are no more
	woken     []*entry            // entries that may have something to read
	lost      map[*entry]loss     // entries whose files have gone
	rotations []*rotation         // whose strays are yet to be found
	gaps      []state.Gap
	lag       atomic.Int64
	// release is told of each entry whose handle is of no more use.
	release func(*entry)
}

func newTracker(ins []*schema.FileInput, cursors state.Cursors, stateDir string, timing timing) *tracker {
	t := &tracker{
		readDir:  readDir,
		timing:   timing,
		searched: cursors.Globs,
		entries:  make(map[uint64]*entry, len(cursors.Files)),
		dirty:    map[uint64]struct{}{},
		lost:     map[*entry]loss{},
		blind:    true,
		release:  func(*entry) {},
	}
	if stateDir != "" {
		t.stateDir = resolve(stateDir)
	}
	for _, in := range ins {
		t.globs = append(t.globs, newGlob(in))
	}
	for id, cursor := range cursors.Files {
		e := &entry{id: id, FileCursor: cursor}
		t.setOrigin(e, e.Origin)
		t.entries[id], t.lastID = e, max(t.lastID, id)
	}
	return t
}

func (t *tracker) setOrigin(e *entry, origin string) {
	e.Origin, e.family, e.glob = origin, family(origin), nil
	if i := slices.IndexFunc(t.globs, func(g *glob) bool { return g.covers(origin) }); i >= 0 {
		e.glob = t.globs[i]
	}
}

// rewind forgets the cursors of the globs that start over at each start of kayak.
func (t *tracker) rewind() {
	for _, e := range t.entries {
		if slices.ContainsFunc(t.globs, func(g *glob) bool {
			return g.ReadStrategy == schema.ReadEarliest && (g.covers(e.Origin) || g.covers(e.Path))
		}) {
			t.remove(e)
		}
	}
}

// touch notes that e's cursor has changed.
func (t *tracker) touch(e *entry) {
	t.dirty[e.id] = struct{}{}
	t.count(e)
}

func (t *tracker) count(e *entry) {
	lag := e.Unread
	if !t.isRead(e) {
		lag = 0
	}
	t.lag.Add(lag - e.lag)
	e.lag = lag
}

// mayFindHeirs reports whether the next scan may find rows that seem lost.
func (t *tracker) mayFindHeirs() bool { return len(t.rotations) > 0 || t.missed }

// isRead reports whether e stands for a file that the pipeline reads.
func (t *tracker) isRead(e *entry) bool { return e.glob != nil && e.Gone == 0 && t.entries[e.id] == e }

func (t *tracker) remove(e *entry) {
	delete(t.entries, e.id)
	delete(t.lost, e)
	e.await(nil)
	t.touch(e)
}

// sorted returns the entries, oldest first.
func (t *tracker) sorted() []*entry {
	return slices.SortedFunc(maps.Values(t.entries), func(a, b *entry) int { return cmp.Compare(a.id, b.id) })
}
