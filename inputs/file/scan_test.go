package file

import (
	"testing"
	"time"
)

// scanDuring returns the entries, by path, of a scan with a change in its middle.
func (r *rig) scanDuring(change func()) map[string]*entry {
	t := newTracker(r.blocks, r.now.cursors, "", quickTiming)
	s := t.search()
	change()
	t.absorb(s, time.Now())
	byPath := map[string]*entry{}
	for _, e := range t.entries {
		byPath[e.Path] = e
	}
	return byPath
}

func TestACopyIsHeldWhileItsOriginalEludesTheScan(t *testing.T) {
	r := newRig(t, "app.log*")
	r.write("app.log", rows(0, 50))
	r.once()
	r.write("app.log.9", rows(0, 49))
	r.write("app.log", rows(50, 150))
	r.rename("app.log", "app.log.5")
	found := r.scanDuring(func() { r.rename("app.log.5", "app.log.6") })
	original, copied := found[r.path("app.log.5")], found[r.path("app.log.9")]
	if copied.awaits != original {
		t.Error("the copy would be read as new rows")
	}
	if want := int64(len(rows(0, 50))); original.Size != want {
		t.Errorf("the original has the size %d of other content, want %d", original.Size, want)
	}
}

func TestANewFileThatIsTruncatedInMidScanHasItsNewSize(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, 50))
	e := r.scanDuring(func() { r.write("app.log", rows(50, 52)) })[r.path("app.log")]
	if want := int64(len(rows(50, 52))); e.Size != want {
		t.Errorf("the size is %d, want %d", e.Size, want)
	}
}
