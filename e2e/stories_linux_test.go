package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"kayak/internal/kafkatest"
	"kayak/internal/testkit"
)

// A story is a use of kayak that the fault simulation breaks.
type story struct {
	name string
	// tell carries it through to a clean exit, and returns the check of its outputs.
	tell func(*simulation) (check func())
	// again runs kayak once more, with nothing new to read.
	again func(*simulation)
	// meddles says that the story is a fault itself. It gets no other, and may end with a gap.
	meddles bool
}

func stories(t *testing.T) []story {
	cluster := kafkatest.Fake(t)
	serveNothing := func(s *simulation) { s.persist(func() *process { return s.serve(func(*process) {}) }, nil) }
	return []story{
		{name: "a rotated log", tell: rotatedLog, again: (*simulation).runOnce},
		{name: "a rolling file from stdin", tell: rollingFromStdin, again: (*simulation).runOnce},
		{name: "single files", tell: singleFiles, again: (*simulation).runOnce},
		{name: "requests and edits", tell: requestsAndEdits, again: serveNothing},
		{name: "a topic", tell: func(s *simulation) func() { return aTopic(s, cluster) }, again: (*simulation).runOnce},
		{name: "a moved part", tell: movedPart, again: serveNothing, meddles: true},
		{name: "a cut that is not synced", tell: unsyncedCut, again: serveNothing, meddles: true},
		{name: "a file that is half lent", tell: halfLent, again: (*simulation).runOnce, meddles: true},
	}
}

func (s *simulation) runOnce() { s.persist(func() *process { return s.apply("", "--once") }, nil) }

// serve starts kayak, lets use have it once it listens, and stops it.
func (s *simulation) serve(use func(*process)) *process {
	k := s.apply("")
	k.unlessEnded("kayak to listen", func() bool { return listening.MatchString(k.output.String()) })
	use(k)
	_ = k.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	return k
}

// unlessEnded waits until done, or the end of the process.
func (k *process) unlessEnded(what string, done func() bool) {
	k.t.Helper()
	testkit.Eventually(k.t, what, func() bool { return k.ended() || done() })
}

// everyKindOfPart declares a live output and staged ones, with and without folders.
var everyKindOfPart = []string{
	toDisk("live", rotate("max_rows", 7)),
	toDisk("staged", `format = "parquet"`, `partition_by = { a = floor(row.n / 6), b = 0 }`),
	toDisk("followed", `compression = "gzip"`, rotate("max_rows", 11)),
	toDisk("lent", `format = "json_array"`, rotate("max_rows", 8)),
	toS3("up", `compression = "gzip"`, rotate("max_rows", 9)),
}

func (s *simulation) wantInEveryKindOfPart(want string) {
	s.t.Helper()
	for _, parts := range []files{s.parts("data/live"), s.partsBelow("data/staged"), s.parts("data/followed"), s.parts("data/lent"), s.store.Objects(s.t, "up/")} {
		wantEachOnce(s.t, asRows(s.t, parts), want)
	}
}

// wantWholeParts fails if a part that is not live can be seen half written.
func (s *simulation) wantWholeParts() {
	for _, dir := range []string{"data/staged", "data/followed", "data/lent"} {
		asRows(s.t, s.partsBelow(dir))
	}
}

func (s *simulation) wantOneReject() {
	s.t.Helper()
	if got := s.parts(".kayak/rejects/a").joined(); strings.Count(got, "\n") != 1 || !strings.Contains(got, `"row":"bad"`) {
		s.t.Errorf("the rejects are %q", got)
	}
}

func rotatedLog(s *simulation) func() {
	declared := tail("a", append(everyKindOfPart, toDisk("folders", `partition_by = { a = floor(row.n / 12) }`), toDisk("one", `format = "csv"`, `partition_by = { a = 0 }`, rotate("max_rows", 8)))...)
	s.declare(strings.Replace(declared, "a.ndjson", "*.ndjson", 1))
	run := func() *process { return s.apply("", "--once") }
	s.write("a.ndjson", rows(0, 5)+"bad\n"+rows(5, 10))
	s.persist(run, s.wantWholeParts)
	s.append("a.ndjson", rows(10, 14))
	testkit.Must(s.t, os.Rename(s.path("a.ndjson"), s.path("a.ndjson.1")))
	s.write("a.ndjson", rows(14, 18))
	for n := range 30 { // their cursors outgrow the files of the checkpoint
		s.write(fmt.Sprintf("%0200d.ndjson", n), "")
	}
	s.persist(run, s.wantWholeParts)
	return func() {
		s.wantInEveryKindOfPart(rows(0, 18))
		wantEachOnce(s.t, s.partsBelow("data/folders").joined(), rows(0, 18))
		wantEachOnce(s.t, asRows(s.t, s.partsBelow("data/one")), rows(0, 18))
		s.wantOneReject()
	}
}

// The writer of a pipe carries on from what the checkpoint has.
func rollingFromStdin(s *simulation) func() {
	s.declare(fromStdin(toFixed("rolling_file", "roll", "app.log", rotate("max_bytes", 200))))
	for _, end := range []int{10, 12, 25} {
		s.persist(func() *process { return s.apply(rows(int(s.report().RowsIn), end), "--once") }, nil)
	}
	return func() {
		rolled := s.parts("data/roll")
		newest := string(rolled["app.log"])
		delete(rolled, "app.log")
		wantRows(s.t, rolled.joined()+newest, rows(0, 25))
	}
}

func singleFiles(s *simulation) func() {
	s.declare(whole(toFixed("single_file", "one", "all.csv", `format = "csv"`), toFixed("single_file", "lent", "all.json", `format = "json_array"`),
		output("single_file", "up", "connection.s3.lake", `path = "all.ndjson"`, nil)))
	var old, fresh string
	wantOneOf := func(versions ...string) {
		for _, found := range []files{s.parts("data/one"), s.parts("data/lent"), s.store.Objects(s.t, "")} {
			if got := asRows(s.t, found); !slices.Contains(versions, got) {
				s.t.Fatalf("a single file holds %q", got)
			}
		}
	}
	for version := range 2 {
		old, fresh = fresh, rows(version, version+5)
		s.write("a.ndjson", fresh)
		s.persist(func() *process { return s.apply("", "--once") }, func() { wantOneOf(old, fresh) })
	}
	return func() { wantOneOf(fresh) }
}

// A request is sent until it has a 200. Every other one is sent again after each
// restart, as if that answer had been lost.
func requestsAndEdits(s *simulation) func() {
	const requests, editAt = 4, 2
	before := endpoint("a", "", toDisk("live"), toS3("up", rotate("max_rows", 10)))
	after := strings.NewReplacer(`pipeline "a"`, `pipeline "b"`, `path = "live"`, "path = \"live\"\ncompression = \"zstd\"").Replace(before) +
		"moved {\nfrom = pipeline.a\nto = pipeline.b\n}\n"
	s.declare(before)
	answered, edited := 0, false
	use := func(k *process) {
		for n := 0; n < requests && !k.ended(); n++ {
			if n == editAt && !edited {
				edited = true
				s.declare(after)
				k.unlessEnded("the edit", func() bool { return k.count("reloaded") > 0 })
			}
			if n < answered && n%2 == 1 {
				continue
			}
			client := k.senderAt(listening.FindStringSubmatch(k.output.String())[1])
			k.unlessEnded("a 200", func() bool {
				ok := client.post("/a", numbered(n, n+1), "Idempotency-Key", fmt.Sprint(n)).status == http.StatusOK
				if ok {
					answered = max(answered, n+1)
				}
				return ok
			})
		}
	}
	s.persist(func() *process { return s.serve(use) }, nil)
	return func() {
		wantEachOnce(s.t, asRows(s.t, s.parts("data/live")), numbered(0, requests))
		wantEachOnce(s.t, asRows(s.t, s.store.Objects(s.t, "up/")), numbered(0, requests))
	}
}

// Rows that reach an open part after it was moved away go to a new one instead.
func movedPart(s *simulation) func() {
	s.declare(endpoint("a", "", toDisk("live")))
	s.persist(func() *process {
		return s.serve(func(k *process) {
			client := k.sender()
			client.post("/a", numbered(0, 1)).want(http.StatusOK, "")
			k.unlessEnded("the part's name", func() bool { return s.report().RowsLanded == requestRows })
			testkit.Must(s.t, os.Rename(s.path("data/live/"+s.parts("data/live").names()[0]), s.path("data/live/moved.ndjson")))
			k.unlessEnded("a 200", func() bool { return client.post("/a", numbered(1, 2)).status == http.StatusOK })
		})
	}, nil)
	return func() { wantEachOnce(s.t, s.parts("data/live").joined(), numbered(0, 2)) }
}

// A part's unrecorded tail has reached the disk, and the sync after its cut fails.
func unsyncedCut(s *simulation) func() {
	s.declare(endpoint("a", "", toDisk("live")))
	k := s.apply("")
	k.sender().post("/a", numbered(0, 1)).want(http.StatusOK, "")
	k.unlessEnded("the part's name", func() bool { return s.report().RowsLanded == requestRows })
	k.kill()
	part := "data/live/" + s.parts("data/live").names()[0]
	s.append(part, numbered(1, 2))
	s.mu.Lock()
	s.failAt = []string{"sync " + part}
	err := s.disk.Sync(s.path(part))
	s.mu.Unlock()
	testkit.Must(s.t, err)
	s.persist(func() *process {
		return s.serve(func(k *process) { k.sender().post("/a", numbered(1, 2)).want(http.StatusOK, "") })
	}, nil)
	return func() { wantEachOnce(s.t, s.parts("data/live").joined(), numbered(0, 2)) }
}

// The directory keeps a link to the file that it lends, so the part is copied.
func halfLent(s *simulation) func() {
	s.declare(tail("a", toDisk("lent", `format = "json_array"`)))
	s.write("a.ndjson", rows(0, 5))
	s.failAt = []string{"link", "remove"}
	s.apply("", "--once").exits(0)
	s.only("data/lent/.kayak-*-lent")
	return func() { wantRows(s.t, asRows(s.t, s.parts("data/lent")), rows(0, 5)) }
}

func aTopic(s *simulation, cluster *kafkatest.Cluster) func() {
	to := newTopic(s.t, cluster, 2)
	to.send(0, rows(0, 4)+"bad\n"+rows(4, 9))
	to.send(1, rows(9, 12))
	s.declare(strings.Replace(to.pipeline(everyKindOfPart...), "session_timeout_secs = 2", "session_timeout_secs = 1", 1))
	s.persist(func() *process { return s.apply("", "--once") }, s.wantWholeParts)
	return func() {
		s.wantInEveryKindOfPart(rows(0, 12))
		s.wantOneReject()
	}
}
