package file

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/schema"
)

func TestATinyFileIsDeliveredAtOnceAndMayGrow(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", `{"a":1}`+"\n")
	r.start()
	r.awaitRows(1)
	r.append("app.log", rows(0, 100))
	r.awaitRows(101)
	r.start()
	r.append("app.log", rows(100, 101))
	r.want(`{"a":1}` + "\n" + rows(0, 101))
}

func TestHalfALineWaitsForItsRestAcrossARestart(t *testing.T) {
	r := newRig(t, "app.log")
	all := rows(0, 2)
	r.write("app.log", all[:len(all)-20])
	r.start()
	r.awaitRows(1)
	time.Sleep(3 * quickTiming.finish)
	r.once()
	if !strings.Contains(r.logs.String(), "the last line is incomplete") || r.input.Lag() == 0 {
		t.Error("nothing tells of the half line")
	}
	r.start()
	r.append("app.log", all[len(all)-20:])
	r.want(all)
}

func TestALastLineWithoutANewlineIsTaken(t *testing.T) {
	unended := strings.TrimSuffix(rows(0, 2), "\n")
	t.Run("under once", func(t *testing.T) {
		r := newRig(t, "app.log")
		r.write("app.log", unended)
		r.once()
		r.awaitRows(2)
		r.append("app.log", "\n"+rows(2, 3))
		r.once()
		r.want(rows(0, 3))
	})
	for name, finish := range map[string]func(*rig){
		"once rotated": func(r *rig) { r.rename("app.log", "app.log.1") },
		"once deleted": func(r *rig) { r.remove("app.log") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "app.log")
			r.write("app.log", unended)
			r.start()
			r.awaitRows(1)
			finish(r)
			r.want(rows(0, 2))
		})
	}
}

func TestHalfALineIsARejectWhenNoLaterRunWouldCarryOn(t *testing.T) {
	r := newRig(t, "app.log")
	r.blocks[0].ReadStrategy = schema.ReadEarliest
	r.write("app.log", rows(0, 1)+`{"n":`)
	r.once()
	if len(r.now.rows) != 1 || len(r.now.rejects) != 1 {
		t.Errorf("%d rows and %d rejects, want one of each", len(r.now.rows), len(r.now.rejects))
	}
}

func TestAFileAsWindowsSavesItGivesTheCleanRowsAcrossRestarts(t *testing.T) {
	text := "\ufeff" + strings.ReplaceAll(rows(0, 6), "\n", "\r\n\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	for name, content := range map[string]string{"utf-8": text, "utf-16le": little, "utf-16be": big} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "app.log")
			for size := 1; content != ""; size += 2 { // in the mark, and in characters
				size = min(size, len(content))
				r.append("app.log", content[:size])
				content = content[size:]
				r.once()
			}
			r.want(rows(0, 6))
		})
	}
}

func TestAHoleIsOneRejectAndTheLineAfterItIsClean(t *testing.T) {
	const hole = 3 * batch.MaxRowBytes
	r := newRig(t, "app.log")
	r.write("app.log", "")
	testkit.Must(t, os.Truncate(r.path("app.log"), hole))
	r.once()
	r.append("app.log", rows(0, 1))
	r.once()
	sameRows(t, r.now.rows, []string{rows(0, 1)})
	if len(r.now.rejects) != 1 || r.now.rejects[0].Size != hole {
		t.Errorf("the rejects are %+v", r.now.rejects)
	}
}

func TestFilesAndDirectoriesThatAppearLaterAreRead(t *testing.T) {
	r := newRig(t, "logs/**/*.log")
	r.blocks[0].Exclude = []string{"debug.log", "**/old/**"}
	r.startAndLook()
	for _, name := range []string{"logs/a/debug.log", "logs/old/x.log", "logs/a/x.txt", "logs/a/.kayak-1.log"} {
		r.write(name, rows(100, 101))
	}
	r.write("logs/a/b/c/x.log", rows(0, 1))
	r.awaitRows(1)
	testkit.Must(t, os.RemoveAll(r.path("logs")))
	r.write("logs/y.log", rows(1, 2))
	r.want(rows(0, 2))
}

func TestPollingFindsWhatNoNoticeTellsOf(t *testing.T) {
	r := newRig(t, "watched/*.log")
	r.shared.timing.slowPoll = 20 * time.Millisecond
	r.write("watched/app.log", rows(0, 1))
	testkit.Must(t, os.Link(r.path("watched/app.log"), r.path("elsewhere")))
	r.start()
	r.awaitRows(1)
	r.append("elsewhere", rows(1, 2))
	r.want(rows(0, 2))
}

func TestGlobsKeepOutOfTheStateDirectory(t *testing.T) {
	r := newRig(t, "**/*")
	r.write("app.log", rows(0, 1))
	r.write(".kayak/rejects/p/1.ndjson", rows(1, 2))
	r.write(".kayak/staged/p/1.ndjson", rows(2, 3))
	r.link(".kayak/staged", "sneak")
	r.once()
	r.want(rows(0, 1))

	r.declare(".kayak/rejects/**/*.ndjson", ".kayak/**/*.ndjson")
	r.once()
	r.want(rows(0, 2))
}

func TestCursorsBelongToFilesAndNotToGlobs(t *testing.T) {
	r := newRig(t, "a.log")
	r.write("a.log", rows(0, 5))
	r.write("b.log", rows(10, 15))
	r.once()
	r.declare("b.*")
	r.append("a.log", rows(5, 10))
	r.once()
	r.declare("*.log")
	r.once()
	r.want(rows(0, 5) + rows(10, 15) + rows(5, 10))
}

func TestEarliestStartsOverAtAStartAndNotAtAReload(t *testing.T) {
	r := newRig(t, "app.log")
	r.blocks[0].ReadStrategy = schema.ReadEarliest
	r.write("app.log", rows(0, 5))
	r.start()
	r.awaitRows(5)
	r.reload()
	r.append("app.log", rows(5, 6))
	r.awaitRows(6)
	r.once()
	sameRows(t, r.now.rows, slices.Collect(strings.Lines(rows(0, 6)+rows(0, 6))))
}

func TestLatestSkipsOnlyWhatIsThereAtFirstSight(t *testing.T) {
	for _, hole := range []int64{0, 1 << 40} { // which is too far to read
		r := newRig(t, "*.log")
		r.blocks[0].ReadStrategy = schema.ReadLatest
		r.write("a.log", rows(100, many))
		if hole > 0 {
			testkit.Must(t, os.Truncate(r.path("a.log"), hole))
		}
		r.append("a.log", "bad\n"+rows(0, 1)[:20])
		r.write("old.log", gzipped(rows(100, 110)))
		r.startAndLook()
		r.stop()
		r.append("a.log", rows(0, 2)[20:])
		r.write("b.log", rows(2, 4))
		r.start()
		r.wantEachOnce(rows(0, 4))
	}
}

func TestABusyFileStarvesNoOther(t *testing.T) {
	r := newRig(t, "*.log")
	r.write("a.log", rows(0, 3*many))
	r.write("b.log", `{"quiet":true}`+"\n")
	r.start()
	r.awaitRows(3*many + 1)
	if at := slices.Index(r.snapshot().rows, `{"quiet":true}`+"\n"); at > many {
		t.Errorf("the quiet file waited for %d rows", at)
	}
}

func TestAFileThatCannotBeReadHoldsUpNoOtherAndShowsUntilItIsMended(t *testing.T) {
	r := newRig(t, "*.log")
	r.write("a.log", "PK\x03\x04 and so on")
	r.write("b.log", rows(0, 1))
	if err := r.tryOnce(); err == nil || !strings.Contains(err.Error(), "a.log: this is a zip") || len(r.now.rows) != 1 {
		t.Fatalf("%d rows, and the error %v", len(r.now.rows), err)
	}
	r.start()
	problem := r.input.(inputs.Troubled).Problem
	testkit.Eventually(t, "the problem to show", func() bool { return problem() != nil })
	r.write("a.log", rows(1, 2))
	testkit.Eventually(t, "the problem to go", func() bool { return problem() == nil })
	r.want(rows(0, 2))
}

func TestACompressedFileResumesAndItsDamageIsAnError(t *testing.T) {
	r := newRig(t, "app.gz")
	packed := gzipped(rows(0, many))
	r.write("app.gz", packed[:len(packed)*3/4])
	r.readSome()
	if err := r.tryOnce(); err == nil || !strings.Contains(err.Error(), "damaged or still being written") {
		t.Fatalf("the error is %v", err)
	}
	r.append("app.gz", packed[len(packed)*3/4:])
	r.once()
	r.start()
	r.append("app.gz", gzipped(rows(many, many+1)))
	r.want(rows(0, many+1))
}

func TestJoinedLinesLandOnceAcrossKills(t *testing.T) {
	const at = "2026-12-01T00:00:00Z"
	r := newRig(t, "0.log")
	r.blocks[0].Format, r.blocks[0].Multiline = "container", &schema.Multiline{Start: `^\S`, TimeoutSecs: 3600}
	for i, line := range []string{"stderr P pan", "stdout F ok", "stderr F ic", "stderr F   at main", "stdout F next", "stderr F bye"} {
		r.append("0.log", at+" "+line+"\n")
		for range 2 {
			r.kill()
			r.start()
			r.await("the line", func(l landed) bool { return l.cursors.Files[1].Line == int64(i+1) })
		}
		r.checkpoint()
	}
	r.blocks[0].Multiline.TimeoutSecs = 0.01
	r.start()
	row := func(stream, text string) string {
		return fmt.Sprintf(`{"time":%q,"stream":%q,"message":%q}`+"\n", at, stream, text)
	}
	r.want(row("stdout", "ok") + row("stderr", "panic\n  at main") + row("stdout", "next") + row("stderr", "bye"))
}

func TestAnEventInACursorLandsThoughItsFileIsGone(t *testing.T) {
	r := newRig(t, "app.log")
	r.blocks[0].Format, r.blocks[0].Multiline = "text", &schema.Multiline{Start: `^\S`, TimeoutSecs: 3600}
	r.write("app.log", "panic\n at main\n")
	r.start()
	r.await("both lines", func(l landed) bool { return l.cursors.Files[1].Line == 2 })
	r.stop()
	r.remove("app.log")
	r.start()
	r.want(`{"message":"panic\n at main"}` + "\n")
}

func TestCursorsOfFilesLongGoneAreDropped(t *testing.T) {
	r := newRig(t, "*.log")
	gone := func(age time.Duration) state.FileCursor {
		return state.FileCursor{Origin: r.path("a.log"), Path: r.path("a.log"), Gone: time.Now().Add(-age).UnixNano()}
	}
	r.now.cursors.Files = map[uint64]state.FileCursor{1: gone(keepGone + time.Hour), 2: gone(time.Hour)}
	r.once()
	if _, kept := r.now.cursors.Files[2]; !kept || len(r.now.cursors.Files) != 1 {
		t.Error("want only the recent cursor kept")
	}
}

func TestADirectoryThatComesBackIsNotReadAgain(t *testing.T) {
	r := newRig(t, "volume/*.log")
	r.write("volume/app.log", rows(0, 2))
	r.once()
	r.rename("volume", "unmounted")
	r.once()
	r.append("unmounted/app.log", rows(2, 3))
	r.rename("unmounted", "volume")
	r.once()
	r.want(rows(0, 3))
}

func TestSurveyCountsWhatIsUnreadAlsoOutsideTheGlob(t *testing.T) {
	r := newRig(t, "app.log")
	r.write("app.log", rows(0, 5))
	r.once()
	r.append("app.log", rows(5, 8))
	r.rename("app.log", "app.log.1")
	r.write("app.log", rows(8, 10))
	found := new(Surveyor).Survey(r.blocks, r.now.cursors)[0]
	if !slices.Equal(found.Files, []string{r.path("app.log")}) || found.Bytes != int64(len(rows(8, 10))) || found.Unread != int64(len(rows(5, 10))) {
		t.Errorf("found %+v", found)
	}
}
