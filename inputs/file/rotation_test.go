package file

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"kayak/internal/state"
	"kayak/internal/testkit"
)

// interrupted runs a test in which logs change under a pipeline that has read
// one batch: once while it is stopped, and once while its outputs hold it up,
// with and without handles to spare.
func interrupted(t *testing.T, glob string, change, check func(*rig)) {
	for _, how := range []string{"stopped", "held up", "held up without handles"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t, glob)
			r.write("app.log", rows(0, many))
			if how == "held up without handles" {
				r.shared.handles.Store(0)
			}
			if how == "stopped" {
				r.readSome()
				change(r)
				r.start()
			} else {
				r.setLimit(1)
				r.start()
				r.awaitRows(1)
				change(r)
				r.setLimit(0)
			}
			check(r)
		})
	}
}

func TestARenamedFileIsFinishedBeforeTheNewOne(t *testing.T) {
	for _, glob := range []string{"app.log", "app.log*"} {
		interrupted(t, glob, func(r *rig) {
			r.rename("app.log", "app.log.1")
			r.write("app.log", rows(many, many+10))
		}, func(r *rig) { r.want(rows(0, many+10)) })
	}
}

func TestGenerationsThatCameAndWentUnseenAreRead(t *testing.T) {
	interrupted(t, "app.log", func(r *rig) {
		r.rename("app.log", "app.log.1")
		r.write("app.log", rows(many, many+10))
		r.rename("app.log.1", "app.log.2")
		r.compress("app.log.2")
		r.rename("app.log", "app.log.1")
		r.write("app.log", rows(many+10, many+20))
	}, func(r *rig) { r.wantEachOnce(rows(0, many+20)) })
}

func TestAGenerationIsFoundThoughNoLiveFileWasEverSeen(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, 10))
	r.once()
	r.rename("app.log", "app.log-20261201")
	r.once()
	r.write("app.log", rows(10, 20))
	r.rename("app.log", "app.log-20261202")
	r.once()
	r.want(rows(0, 20))
}

func TestGenerationsOlderThanThePipelineAreLeftAlone(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log.1", rows(100, 110))
	time.Sleep(2 * clockTick)
	r.write("app.log", rows(0, 10))
	r.once()
	r.rename("app.log.1", "app.log.2")
	r.rename("app.log", "app.log.1")
	r.write("app.log", rows(10, 20))
	r.write("app.log.2.gz", gzipped(rows(100, 110))) // with a new time, until gzip is done
	r.once()
	r.want(rows(0, 20))
}

func TestAWriterMayCarryOnInTheRenamedFile(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, 1))
	r.start()
	r.awaitRows(1)
	r.rename("app.log", "app.log.1")
	r.write("app.log", rows(1, 2))
	r.awaitRows(2)
	r.append("app.log.1", rows(2, 3))
	r.want(rows(0, 3))
}

func TestAFileDeletedUnreadIsAGapOfKnownSize(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, many))
	r.readSome()
	read := len(r.now.rows)
	r.remove("app.log")
	r.write("app.log", rows(many, many+10))
	r.once()
	r.once()
	sameRows(t, r.now.rows[read:], strings.SplitAfter(rows(many, many+10), "\n")[:10])
	if want := int64(len(rows(read, many))); len(r.now.gaps) != 1 || r.lostBytes() != want || r.now.gaps[0].Source != r.path("app.log") {
		t.Errorf("want one gap of %d bytes", want)
	}
}

func TestAFileDeletedWhileStoppedIsAGapOfUnknownSize(t *testing.T) {
	r := newRig(t, "*.log")
	r.write("app.log", rows(0, 10))
	r.once()
	r.remove("app.log")
	r.once()
	if len(r.now.gaps) != 1 || r.lostBytes() != 0 {
		t.Error("want one gap with no size")
	}
}

func TestADeletedFileIsDrainedThroughItsHandleWhichThenCloses(t *testing.T) {
	r := newRig(t, "*.log")
	spare := r.shared.handles.Load()
	r.write("app.log", rows(0, many))
	r.setLimit(1)
	r.start()
	r.awaitRows(1)
	r.remove("app.log")
	r.setLimit(0)
	r.awaitRows(many)
	testkit.Eventually(t, "the handle to close", func() bool { return r.shared.handles.Load() == spare })
	r.await("the cursor to be retired", func(l landed) bool { return l.cursors.Files[1].Gone != 0 })
	r.want(rows(0, many))
	if len(r.now.gaps) > 0 {
		t.Error("nothing was lost, yet a gap is reported")
	}
}

func TestATruncatedFileIsReadFromItsStart(t *testing.T) {
	for _, refill := range []int{3, 100, 300} { // less, as much, and more
		for _, running := range []bool{false, true} {
			t.Run(fmt.Sprint(refill, running), func(t *testing.T) {
				r := newRig(t, "app.log")
				const again = 23 * 20 // a row of the same length as row 100
				r.write("app.log", rows(100, 200))
				r.start()
				if r.awaitRows(100); !running {
					r.stop()
				}
				if r.write("app.log", rows(100+again, 100+again+refill)); !running {
					r.start()
				}
				r.want(rows(100, 200) + rows(100+again, 100+again+refill))
			})
		}
	}
}

func TestARefillThatStartsAlikeIsStillToldApart(t *testing.T) {
	r := newRig(t, "app.log")
	banner := rows(0, 100)
	r.write("app.log", banner+rows(100, 200))
	r.once()
	r.write("app.log", banner+rows(200, 400))
	r.once()
	r.want(rows(0, 200) + banner + rows(200, 400))
}

func TestOnlyTheUnreadRowsComeFromACopy(t *testing.T) {
	for _, glob := range []string{"app.log", "app.log*"} {
		interrupted(t, glob, func(r *rig) {
			r.copyTruncate("app.log", "app.log.1")
			r.append("app.log", rows(many, many+10))
		}, func(r *rig) { r.want(rows(0, many+10)) })
	}
}

func TestACopyIsHeldUntilTheTruncation(t *testing.T) {
	r := newRig(t, "app.log*")
	r.write("app.log", rows(0, 100))
	r.start()
	r.awaitRows(100)
	r.write("app.log.1", rows(0, 100))
	r.await("the copy to be seen", func(l landed) bool { return len(l.cursors.Files) == 2 })
	r.append("app.log", rows(100, 101)) // in no copy
	r.awaitRows(101)
	r.write("app.log", rows(101, 110))
	r.want(rows(0, 110))
}

func TestRowsThatMissedTheCopyAreAGap(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, many))
	r.readSome()
	r.write("app.log.1", rows(0, many-5))
	r.truncate("app.log")
	r.once()
	if want := int64(len(rows(many-5, many))); len(r.now.rows) != many-5 || r.lostBytes() != want {
		t.Errorf("%d rows and %d bytes lost, want %d and %d", len(r.now.rows), r.lostBytes(), many-5, want)
	}
}

func TestACopyThatMissedRowsIsReadOnceThoughItIsCompressedAtOnce(t *testing.T) {
	hasPacked := func(l landed) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(l.cursors.Files)), func(c state.FileCursor) bool { return c.Packed })
	}
	for name, compress := range map[string]func(*rig){
		"beside the copy": func(r *rig) {
			r.rename("next", "app.log.1.gz")
			r.await("the compressed file", hasPacked)
			r.remove("app.log.1")
		},
		"after a rename that went unseen": func(r *rig) {
			r.remove("app.log.1")
			r.rename("next", "app.log.2.gz")
			r.await("the compressed file", hasPacked)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "*.log*")
			r.shared.timing.deleted = time.Second // so that the copy is still open when its heir comes
			r.write("a.log", rows(0, 10))         // it is read first, so the other is known and unread
			r.write("app.log", rows(10, 13))
			r.readSome()
			r.write("app.log.1", rows(10, 12))
			r.truncate("app.log")
			r.start()
			r.awaitRows(12)
			r.write("next", gzipped(rows(10, 12)))
			compress(r)
			sameRows(t, r.settle(rows(0, 12)).rows, slices.Collect(strings.Lines(rows(0, 12))))
		})
	}
}

func TestAFileCompressedWhenHalfReadGivesItsUnreadRows(t *testing.T) {
	for _, glob := range []string{"app.log", "app.log*"} {
		interrupted(t, glob, func(r *rig) {
			r.rename("app.log", "app.log.1")
			r.write("app.log", rows(many, many+10))
			r.compress("app.log.1")
		}, func(r *rig) { r.want(rows(0, many+10)) })
	}
}

func TestANewVersionOfAFileCarriesOnFromTheOld(t *testing.T) {
	interrupted(t, "app.log", func(r *rig) {
		r.write(".app.log.tmp", rows(0, many+10))
		r.rename(".app.log.tmp", "app.log")
	}, func(r *rig) { r.want(rows(0, many+10)) })
}

func TestARepointedLinkDrainsItsOldTarget(t *testing.T) {
	for name, link := range map[string]struct{ glob, old, new string }{
		"file":      {"current", "a/app.log", "b/app.log"},
		"directory": {"current/*.log", "a", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, link.glob)
			r.write("a/app.log", rows(0, many))
			r.write("b/app.log", rows(many, many+10))
			r.link(link.old, "current")
			r.setLimit(1)
			r.start()
			r.awaitRows(1)
			r.link(link.new, "current")
			r.setLimit(0)
			r.awaitRows(many + 10)
			r.append("b/app.log", rows(many+10, many+20))
			r.want(rows(0, many+20))
		})
	}
}

func TestAFileWithSeveralNamesIsReadOnce(t *testing.T) {
	r := newRig(t, "*.log", "**/app.*")
	r.write("app.log", rows(0, 10))
	r.link("app.log", "alias.log")
	r.link(".", "loop")
	testkit.Must(t, os.Link(r.path("app.log"), r.path("hard.log")))
	r.start()
	r.awaitRows(10)
	r.append("app.log", rows(10, 20))
	r.want(rows(0, 20))
}

func TestLiveFilesThatStartAlikeAreEachRead(t *testing.T) {
	r := newRig(t, "*.log")
	r.shared.timing.settle = quickTiming.finish
	banner := rows(0, 50) // past what a fingerprint covers
	names := []string{"a.log", "b.log", "a-2.log", "a.1.log"}
	for _, name := range names {
		r.write(name, banner)
	}
	r.start()
	r.awaitRows(4 * 50)
	for i, name := range names {
		r.append(name, rows(50+i, 51+i))
	}
	r.wantEachOnce(strings.Repeat(banner, 4) + rows(50, 54))
}

func TestAnOldCursorDoesNotTakeBackAFileThatStartsAsItDid(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, 2))
	r.once()
	r.truncate("app.log")
	r.once()
	r.shared.timing.settle = 0
	r.append("app.log", rows(0, 5))
	r.once()
	r.want(rows(0, 2) + rows(0, 5))
}

func TestACompressedFileThatLacksTheLastRowsRepeatsNone(t *testing.T) {
	r := newRig(t, "app.log*")
	r.write("app.log", rows(0, 10))
	r.once()
	r.rename("app.log", "app.log.1")
	r.write("next", gzipped(rows(0, 10)))
	r.append("app.log.1", rows(10, 12)) // by a writer that has yet to reopen its log
	r.once()
	r.remove("app.log.1")
	r.rename("next", "app.log.2.gz")
	r.once()
	r.want(rows(0, 12))
}

func TestAFileThatWasRefilledAndThenRenamedIsRead(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, 10))
	time.Sleep(2 * clockTick)
	r.once()
	r.write("app.log", rows(10, 20))
	r.rename("app.log", "app.log.1")
	r.once()
	r.want(rows(0, 20))
}
