package file

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"kayak/internal/notify"
)

// watch decides when to scan. A write wakes only its own file.
type watch struct {
	notices     *notify.Subscription // nil under Once
	dirs, paths []string             // that it watches
	byPath      map[string]*entry
	// isHeard is set if all is watched. Some file systems accept a watch and
	// stay silent; deafUntil is set when one is caught at it.
	isHeard   bool
	deafUntil time.Time

	wantsScan bool
	isRecheck bool // the scan that it wants only follows up on another
	// earliest keeps scans to a small share of the time, however many files there are.
	earliest, poll time.Time
}

func (w *watch) nextScan() time.Time {
	if w.wantsScan {
		return w.earliest
	}
	return w.poll
}

func (t *tail) takeNotices() {
	if t.notices == nil {
		return
	}
	changes := t.notices.Take()
	isMoved := changes.All
	for path, moved := range changes.Paths {
		if e := t.byPath[path]; e != nil {
			t.wake(e)
		}
		isMoved = isMoved || moved
	}
	if isMoved {
		t.wantsScan, t.isRecheck = true, false
	}
}

func (t *tail) rescan(now time.Time) {
	const rest = 9 // times as long as a scan took
	isPoll := !t.wantsScan
	s := t.scan(now)
	t.wantsScan = t.mayFindHeirs()
	t.report(s)
	for _, e := range t.woken {
		if isPoll && e.Unread > 0 && !e.queued && e.awaits == nil && e.problem == nil && now.Sub(e.changed) > t.fastPoll {
			t.deafUntil = now.Add(time.Hour)
		}
	}
	all := t.sorted()
	t.enqueueWoken(all)
	if t.env.Once {
		t.poll = now.AddDate(1, 0, 0)
		t.earliest = time.Now().Add(time.Millisecond)
		return
	}
	t.rewatch(s, all, isPoll && t.isHeard && len(t.dirty) == 0)

	took := time.Since(now)
	t.earliest = time.Now().Add(min(rest*took, max(took, t.fastPoll)))
	// Polls fall on the same instants, so that idle pipelines share a wake-up.
	period := t.slowPoll
	if !t.isHeard || now.Before(t.deafUntil) {
		period = min(max(t.fastPoll, rest*took), t.slowPoll)
	}
	t.poll = now.Add(period - now.Sub(now.Truncate(period)))
}

// rewatch watches all that s depends on, and the files wherever they are.
func (t *tail) rewatch(s *search, all []*entry, isUneventful bool) {
	slices.Sort(s.dirs)
	dirs, paths := slices.Compact(s.dirs), s.paths
	t.byPath = make(map[string]*entry, len(all))
	for _, e := range all {
		if t.isRead(e) && !e.adrift {
			t.byPath[e.Path], paths = e, append(paths, e.Path)
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, isCovered := slices.BinarySearch(dirs, filepath.Dir(path))
		return isCovered
	})
	slices.Sort(paths)
	paths = slices.Compact(paths)
	isSame := slices.Equal(dirs, t.dirs) && slices.Equal(paths, t.paths)
	if isSame && isUneventful {
		return
	}
	t.dirs, t.paths = dirs, slices.Clone(paths)
	t.isHeard = t.notices.Watch(dirs, paths...)
	// What changed between the scan and the watch gave no notice, also where a
	// directory has only just been made.
	t.isRecheck = !isSame || !t.isRecheck && t.isHeard
	t.wantsScan = t.wantsScan || t.isRecheck
}

// sleep waits for a notice, or for the next thing that is due.
func (t *tail) sleep(ctx context.Context) {
	until := t.nextScan()
	if len(t.timed) > 0 && t.nextTimed.Before(until) {
		until = t.nextTimed
	}
	var notice <-chan struct{}
	if t.notices != nil {
		notice = t.notices.Wake()
	}
	timer := time.NewTimer(time.Until(until))
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-notice:
	case <-timer.C:
	}
}
