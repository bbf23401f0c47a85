package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

var writeFixture = flag.Bool("fixture.write", false, "save a state directory of a new format in testdata")

// A fixture is a project whose kayak was killed during an outage of its store.
// Its state directory is "state", and its own path stands as /project.
const fixturePath = "/project"

func (p *project) applyFixture() *process { return p.apply("--state-dir", "state") }

func TestEveryReleasedStateFormatOpensWhole(t *testing.T) {
	t.Parallel()
	if *writeFixture {
		makeFixture(t)
	}
	for version := 1; version <= state.Version; version++ {
		p, store := &project{t: t, dir: t.TempDir()}, s3test.Fake(t)
		testkit.Must(t, os.CopyFS(p.dir, os.DirFS(fmt.Sprint("testdata/state-", version))))
		p.relocate(fixturePath, p.dir)
		p.write("conf/lake.hcl", store.HCL("lake"))
		p.append("a.ndjson", rows(17, 20))
		wantText(t, p.start("plan", "conf", "--data-dir", "data", "--state-dir", "state").exits(0), "0 to add")

		k := p.applyFixture()
		k.sender().post("/a", rows(10, 17), "Idempotency-Key", "sent before").want(200, "")
		p.awaitRows("data/live", 20)
		k.stop()
		for _, parts := range []files{p.parts("data/live"), {"all": []byte(p.parts("data/roll").joined())}, p.partsBelow("data/staged"), store.Objects(t, "up/")} {
			wantEachOnce(t, asRows(t, parts), rows(0, 20))
		}
		if version >= 2 {
			wantRows(t, asRows(t, p.parts("data/lent")), asRows(t, p.parts("data/live")))
		}
		wantLines(t, p.parts("data/live"), 12, 8)
		wantLines(t, p.parts("state/rejects/a"), 1)
		p.wantNoWorkFiles()
	}
}

func TestANewerStateFormatIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out")))
	p.write("a.ndjson", rows(0, 5))
	p.once()
	newer := fmt.Sprintf("kayak checkpoint %d and what a later version may write", state.Version+1)
	p.write(".kayak/pipelines/a/checkpoint.a", newer)
	p.write(".kayak/pipelines/a/checkpoint.b", newer)
	wantText(t, strings.Join(strings.Fields(p.apply("--once").exits(1)), " "), "run the newer kayak that wrote it")
	wantText(t, testkit.ReadFile(t, p.path(".kayak/pipelines/a/checkpoint.a")), newer)
	wantRows(t, p.parts("data/out").joined(), rows(0, 5))
}

func makeFixture(t *testing.T) {
	store := s3test.Fake(t)
	store.Inject(s3test.Answer(http.StatusServiceUnavailable, "SlowDown").On(s3test.PutObject))
	p := newProject(t, endpoint("a", "idempotency_window_secs = 1000000000", `input "file" "log" { path = "a.ndjson" }`+"\n",
		toDisk("live", rotate("max_rows", 12)), toFixed("rolling_file", "roll", "app.log", rotate("max_bytes", 300)),
		toDisk("staged", `format = "parquet"`, `partition_by = { odd = row.n % 2 }`, rotate("max_rows", 4)),
		toDisk("lent", `format = "json_array"`),
		toS3("up", `format = "csv"`, `compression = "gzip"`, `columns = { n = "int64", text = "string" }`, rotate("max_rows", 6))))
	p.write("conf/lake.hcl", store.HCL("lake"))
	p.write("a.ndjson", "bad\n")
	k := p.applyFixture()
	k.says("rejected a row", 1)
	k.stop()
	k = p.applyFixture()
	k.sender().post("/a", rows(10, 17), "Idempotency-Key", "sent before").want(200, "")
	p.append("a.ndjson", rows(0, 10))
	testkit.Eventually(t, "all but the uploads", func() bool {
		c, _ := state.Dir(p.path("state")).Checkpoint("a") // it may be in mid-write
		return c != nil && c.RowsIn == 18 && len(c.Output("output.file.staged").Closed) == 0
	})
	k.kill()
	for _, name := range []string{"conf/lake.hcl", "state/.gitignore", "state/lock"} {
		testkit.Must(t, os.Remove(p.path(name)))
	}
	p.relocate(p.dir, fixturePath)
	testkit.Must(t, os.CopyFS(fmt.Sprint("testdata/state-", state.Version), os.DirFS(p.dir))) // it replaces nothing
}

// relocate changes a path in the state directory, and mends the checksums.
func (p *project) relocate(from, to string) {
	testkit.Must(p.t, filepath.WalkDir(p.path("state"), func(path string, d fs.DirEntry, err error) error {
		isCheckpoint := err == nil && strings.HasPrefix(d.Name(), "checkpoint.")
		if !isCheckpoint && filepath.Ext(path) != ".json" && filepath.Base(filepath.Dir(filepath.Dir(path))) != "rejects" {
			return err
		}
		text := testkit.ReadFile(p.t, path)
		if !isCheckpoint {
			return os.WriteFile(path, []byte(strings.ReplaceAll(text, from, to)), 0o600)
		}
		var version, length int
		header, rest, _ := strings.Cut(text, "\n")
		if _, err := fmt.Sscanf(header, "kayak checkpoint %d %d", &version, &length); err != nil {
			return err
		}
		body := []byte(strings.ReplaceAll(rest[:length], from, to))
		return os.WriteFile(path, fmt.Appendf(nil, "kayak checkpoint %d %d %08x\n%s\n", version, len(body), state.UpdateCRC(0, body), body), 0o600)
	}))
}
