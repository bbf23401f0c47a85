package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

var (
	crashSeed  = flag.Uint64("crash.seed", 1, "seed of the tests that kill kayak")
	crashKills = flag.Int("crash.kills", 25, "how often those tests kill it")
)

// killer feeds a.ndjson to a project in pieces that end anywhere, and kills
// kayak in between.
type killer struct {
	*project
	rand    *rand.Rand
	input   string
	written int
}

func newKiller(p *project, input string) *killer {
	p.write("a.ndjson", "")
	return &killer{project: p, rand: rand.New(rand.NewPCG(*crashSeed, 0)), input: input}
}

func (k *killer) pause(most time.Duration) { time.Sleep(time.Duration(k.rand.Int64N(int64(most)))) }

// feed appends the input up to the offset end.
func (k *killer) feed(end int) {
	for largest := (end-k.written)/4 + 1; k.written < end; k.pause(4 * time.Millisecond) {
		next := min(end, k.written+1+k.rand.IntN(largest))
		k.append("a.ndjson", k.input[k.written:next])
		k.written = next
	}
}

// run lands the whole input through many kills, and a last run that stops cleanly.
func (k *killer) run() {
	k.t.Helper()
	for round := 1; round <= *crashKills; round++ {
		victim := k.apply()
		// Most kills wait for recovery to be over, however slow the machine is.
		if k.rand.IntN(4) > 0 {
			k.awaitRead("a", strings.Count(k.input[:k.written], "\n"))
		}
		k.feed(len(k.input) * round / *crashKills)
		k.pause(30 * time.Millisecond)
		if victim.ended() {
			k.t.Fatal("kayak ended before it was killed")
		}
		victim.kill()
	}
	last := k.apply()
	last.planned()
	k.awaitRead("a", strings.Count(k.input, "\n"))
	last.stop()
	k.wantNoWorkFiles()
	if gaps := k.status().Pipelines[0].Gaps; len(gaps) > 0 {
		k.t.Errorf("got gaps: %v", gaps)
	}
}

func TestKillsLoseRepeatAndTearNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		total := 200_000
		if testing.Short() {
			total = 20_000
		}
		var input, bad strings.Builder
		for n := 0; n < total; n += 1000 {
			fmt.Fprintf(&bad, "bad %d\n", n)
			fmt.Fprintf(&input, "bad %d\n%s", n, rows(n, n+1000))
		}
		p := newProject(t, store.HCL("lake")+tail("a",
			toDisk("disk", rotate("max_rows", 1700)),
			toDisk("whole"),
			toS3("lake", "rotate {\n max_bytes = 150000\n interval_secs = 0.05\n}"),
		))
		newKiller(p, input.String()).run()

		want := rows(0, total)
		wantRows(t, asRows(t, p.parts("data/disk")), want)
		wantRows(t, asRows(t, p.parts("data/whole")), want)
		wantRows(t, asRows(t, store.Objects(t, "lake/")), want)
		var rejected strings.Builder
		for line := range strings.Lines(p.parts(".kayak/rejects/a").joined()) {
			var reject struct{ Row string }
			testkit.Must(t, json.Unmarshal([]byte(line), &reject))
			fmt.Fprintln(&rejected, reject.Row)
		}
		wantRows(t, rejected.String(), bad.String())
	})
}

var encodings = []string{"ndjson gzip", "ndjson zstd", "json_array none", "text none", "csv none", "csv gzip", "parquet snappy", "parquet zstd"}

func declareEncoding(encoding string) (name, settings string) {
	format, compression, _ := strings.Cut(encoding, " ")
	return format + "_" + compression, fmt.Sprintf("format = %q\ncompression = %q", format, compression)
}

func TestKillsSpareEveryFormatAndRollingFiles(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		const total, head = 10_000, "# a first line\n"
		var names, outputs []string
		for i, encoding := range encodings {
			name, settings := declareEncoding(encoding)
			names = append(names, name)
			outputs = append(outputs,
				toDisk(name, settings, rotate("max_rows", float64(170+31*i))),
				toS3(name, settings, rotate("max_rows", float64(410+53*i))))
		}
		// It rolls every few rows, so that most kills find a roll under way.
		outputs = append(outputs, toFixed("rolling_file", "roll", "app.log", `first_line = "# a first line"`, rotate("max_bytes", 1500)))
		p := newProject(t, store.HCL("lake")+tail("a", outputs...))
		want := rows(0, total)
		newKiller(p, want).run()

		for _, name := range names {
			t.Run(name, func(t *testing.T) {
				wantRows(t, asRows(t, p.parts("data/"+name)), want)
				wantRows(t, asRows(t, store.Objects(t, name+"/")), want)
			})
		}
		rolled := p.parts("data/roll")
		rolled["app.log.newest"] = rolled["app.log"]
		delete(rolled, "app.log")
		for name, data := range rolled {
			rest, headed := strings.CutPrefix(string(data), head)
			if rolled[name] = []byte(rest); !headed {
				t.Errorf("%s lacks the first line", name)
			}
		}
		wantRows(t, asRows(t, rolled), want)
	})
}

func TestKillsLeaveASingleFileOldOrWhole(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		const size = 20_000
		p := newProject(t, store.HCL("lake")+whole(
			toFixed("single_file", "one", "all.parquet", `format = "parquet"`), toFixed("single_file", "lent", "all.json", `format = "json_array"`),
			output("single_file", "up", "connection.s3.lake", `path = "all.csv.gz"`, []string{`format = "csv"`, `compression = "gzip"`}),
		))
		k := newKiller(p, "")
		// wantVersion fails unless each file holds the whole of one input from first to last.
		wantVersion := func(first, last int) {
			t.Helper()
			for _, found := range []files{p.parts("data/one"), p.parts("data/lent"), store.Objects(t, "")} {
				got := asRows(t, found)
				var version int
				if _, err := fmt.Sscanf(got, `{"n":%d`, &version); err != nil || version < first || version > last {
					t.Fatalf("got version %d (%v), want %d to %d", version, err, first, last)
				}
				wantRows(t, got, rows(version, version+size))
			}
		}
		p.write("a.ndjson", rows(0, size))
		first, began := p.apply("--once"), time.Now()
		first.exits(0)
		took := time.Since(began)
		for version := 1; version <= *crashKills; version++ {
			p.write("a.ndjson", rows(version, version+size))
			victim := p.apply("--once")
			k.pause(took)
			victim.kill()
			wantVersion(0, version)
		}
		p.once()
		wantVersion(*crashKills, *crashKills)
		p.wantNoWorkFiles()
	})
}

// A job encodes each part while it is open, so these kills find drafts under way.
func TestKillsOfAJobSpareEveryFormat(t *testing.T) {
	t.Parallel()
	const perRun = 4000
	var names, outputs []string
	for i, encoding := range encodings {
		name, settings := declareEncoding(encoding)
		names, outputs = append(names, name), append(outputs, toDisk(name, settings, rotate("max_rows", float64(2500+310*i))))
	}
	p := newProject(t, tail("a", outputs...))
	k := newKiller(p, "")
	p.append("a.ndjson", rows(0, perRun))
	began := time.Now()
	p.once()
	took := time.Since(began)
	for run := 1; run <= *crashKills; run++ {
		p.append("a.ndjson", rows(run*perRun, (run+1)*perRun))
		victim := p.apply("--once")
		k.pause(2 * took)
		victim.kill()
	}
	p.once()
	for _, name := range names {
		wantRows(t, asRows(t, p.parts("data/"+name)), rows(0, (*crashKills+1)*perRun))
	}
	p.wantNoWorkFiles()
}
