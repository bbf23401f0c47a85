package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

func TestAHundredEditsUnderLoadLandEachRowOnceAndLeakNothing(t *testing.T) {
	t.Parallel()
	edits := 100
	if testing.Short() {
		edits = 20
	}
	store := s3test.Fake(t)
	// Each edit changes the pipeline a, and none the pipeline still.
	version := func(n int) string {
		format := []string{"ndjson", "json_array", "parquet"}[n%3]
		declared := store.HCL("lake") + strings.Replace(tail("still", toDisk("still")), "still.ndjson", "a.ndjson", 1) + tail("a",
			toDisk("disk", fmt.Sprintf("format = %q", format), rotate("max_rows", float64(500+n))),
			toS3("lake", rotate("interval_secs", 0.2+float64(n%7)/10)))
		if n%2 == 1 {
			declared += tail("passing", toDisk("passing"))
		}
		return declared
	}
	total := 300*edits + 1
	want, early := rows(0, total), rows(0, total-1)
	k := newKiller(newProject(t, version(0)), want)
	k.write("passing.ndjson", rows(0, 10))
	running := k.apply()
	running.planned()

	// The later edits all go to one process, where a leak would add up.
	for n := 1; n <= edits; n++ {
		fate := k.rand.IntN(4)
		reloads, refusals := running.count("reloaded"), running.count("refused an edit")
		if fate == 0 {
			k.declare(version(n) + fmt.Sprintf("broken%d {}\n", n))
		} else {
			k.declare(version(n))
		}
		k.feed(len(early) * n / edits)
		switch {
		case fate == 0:
			running.says("refused an edit", refusals+1)
		case fate > 1 && n <= edits/2:
			time.Sleep(200 * time.Millisecond) // about when the edit takes effect
			k.pause(80 * time.Millisecond)
			running.kill()
			running = k.apply()
			running.planned()
		default:
			running.says("reloaded", reloads+1)
		}
	}
	reloads := running.count("reloaded")
	k.declare(version(0))
	running.says("reloaded", reloads+1)
	k.awaitRead("still", total-1)
	testkit.Eventually(t, "the last upload", func() bool { return files(store.Objects(t, "lake/")).joined() == early })
	handles, goroutines := running.census()

	fresh := k.apply()
	fresh.planned()
	k.feed(len(want)) // once they have read the last row, both pipelines have started
	k.awaitRead("a", total)
	k.awaitRead("still", total)
	wantHandles, wantGoroutines := fresh.census()
	const slack = 8 // for idle connections, and a commit under way
	if handles > wantHandles+slack || goroutines > wantGoroutines+slack {
		t.Errorf("got %d handles and %d goroutines, where a fresh start has %d and %d", handles, goroutines, wantHandles, wantGoroutines)
	}

	k.once()
	wantRows(t, asRows(t, k.parts("data/disk")), want)
	wantRows(t, asRows(t, store.Objects(t, "lake/")), want)
	wantRows(t, asRows(t, k.parts("data/passing")), rows(0, 10))
	wantRows(t, k.parts("data/still").joined(), want)
	wantLines(t, k.parts("data/still"), total)
	k.wantNoWorkFiles()
}

var dumpedGoroutine = regexp.MustCompile(`(?m)^created by `)

// census counts the process's handles and goroutines, and ends it.
func (k *process) census() (handles, goroutines int) {
	k.t.Helper()
	open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", k.cmd.Process.Pid))
	testkit.Must(k.t, err)
	k.signal(syscall.SIGQUIT)
	goroutines = len(dumpedGoroutine.FindAllString(k.exits(2), -1))
	if goroutines == 0 {
		k.t.Fatal("SIGQUIT printed no goroutines")
	}
	return len(open), goroutines
}
