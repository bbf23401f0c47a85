package file

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"kayak/internal/testkit"
)

var seeds = flag.Int("seeds", 60, "how many histories of a log to try")

// history writes and rotates a log at random, under a pipeline that comes and goes.
type history struct {
	*rig
	random      *rand.Rand
	written     int      // rows
	rest        string   // of a row that is half written
	generations []string // their endings
	isCopy      map[int]bool
	running     bool
	isDated     bool // generations keep their names
	isLate      bool // the writer adds rows between a copy and the end of its original
	late        int
}

func TestEveryRowLandsOnceThroughAnyHistory(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			h := &history{
				rig: newRig(t, []string{"app.log", "app.log*"}[seed%2]), random: random, running: true,
				isCopy: map[int]bool{}, isDated: seed%5 == 0, isLate: seed%7 < 3,
			}
			if seed%3 == 0 {
				h.shared.handles.Store(0)
			}
			h.shared.timing.finish = time.Minute // a writer stays mid-line only in the live file
			h.write("app.log", "")
			h.startAndLook()
			h.checkpoint()
			for range 60 {
				h.step()
				time.Sleep(time.Duration(random.IntN(3)*random.IntN(500)) * time.Microsecond)
			}
			if h.endLine(); !h.running {
				h.start()
			}
			h.awaitAll()
			h.once()
			h.check()
		})
	}
}

func (h *history) step() {
	switch n := h.random.IntN(20); {
	case n < 8:
		count := 1 + h.random.IntN([]int{1, 5, 60, 60, 60, 5000}[h.random.IntN(6)])
		text := h.rest + rows(h.written, h.written+count)
		cut := len(text) - h.random.IntN(2)*h.random.IntN(100)
		h.t.Log("append", h.written, count)
		h.awaitTick()
		h.append("app.log", text[:cut])
		h.written, h.rest = h.written+count, text[cut:]
	case n < 10:
		h.t.Log("rename")
		h.rename("app.log", h.makeRoom())
		h.append("app.log", "")
	case n < 12:
		h.t.Log("copy and truncate")
		h.write(h.makeRoom(), h.read("app.log"))
		h.isCopy[len(h.generations)-1] = true
		h.writeLate("app.log")
		h.truncate("app.log")
	case n < 14:
		if i := slices.Index(h.generations, ""); i >= 0 {
			h.t.Log("compress", h.name(i))
			h.writeCompressed(h.name(i))
			if !h.isCopy[i] {
				h.writeLate(h.name(i))
			}
			h.remove(h.name(i))
			h.generations[i] = ".gz"
		}
	case n < 15 && h.running:
		h.t.Log("truncate") // which would destroy any rows that no checkpoint has
		h.endLine()
		h.awaitAll()
		h.checkpoint()
		h.truncate("app.log")
	case n < 17:
		h.t.Log("checkpoint")
		h.checkpoint()
	case !h.running:
		h.t.Log("start")
		h.start()
		h.running = true
	case n < 19:
		h.t.Log("kill")
		h.kill()
		h.running = false
	default:
		h.t.Log("stop")
		h.stop()
		h.checkpoint()
		h.running = false
	}
}

// writeLate adds a row that the rotation is about to destroy.
func (h *history) writeLate(name string) {
	if h.isLate && h.read(name) != "" {
		h.late++
		h.append(name, fmt.Sprintf(`{"late":%d}`+"\n", h.late))
		time.Sleep(time.Duration(h.random.IntN(500)) * time.Microsecond)
	}
}

func withoutLate(rows []string) []string {
	return slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return strings.HasPrefix(row, `{"late"`) })
}

func (h *history) awaitAll() {
	h.await("every row", func(l landed) bool { return len(withoutLate(l.rows)) >= h.written })
}

func (h *history) check() {
	got := slices.Sorted(slices.Values(h.now.rows))
	sameRows(h.t, withoutLate(got), slices.Sorted(strings.Lines(rows(0, h.written))))
	if len(slices.Compact(got)) != len(h.now.rows) {
		h.t.Error("a late row landed twice")
	}
	if !h.isLate {
		h.wantNoLoss()
	}
}

// awaitTick waits until a write would change the time of an empty log. Nothing
// else shows that rows have been through it.
func (h *history) awaitTick() {
	log, err := stat(h.path("app.log"))
	testkit.Must(h.t, err)
	for probe := log; log.size == 0 && probe.modified <= log.modified; time.Sleep(time.Millisecond) {
		h.write("clock", "tick")
		probe, err = stat(h.path("clock"))
		testkit.Must(h.t, err)
	}
}

func (h *history) endLine() {
	h.append("app.log", h.rest)
	h.rest = ""
}

// name returns that of a generation, of which the oldest is 0.
func (h *history) name(i int) string {
	if h.isDated {
		return fmt.Sprint("app.log-", 20260101+i, h.generations[i])
	}
	return fmt.Sprint("app.log.", len(h.generations)-i, h.generations[i])
}

// makeRoom returns the name for one more generation.
func (h *history) makeRoom() string {
	h.endLine()
	var before []string
	for i := range h.generations {
		before = append(before, h.name(i))
	}
	h.generations = append(h.generations, "")
	for i, name := range before {
		h.rename(name, h.name(i))
	}
	return h.name(len(before))
}
