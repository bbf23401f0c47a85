package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

var plainName = regexp.MustCompile(`^(\w+/)?\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ-(\d{6})\.[a-z.]+$`)

func wantLines(t *testing.T, f files, want ...int) {
	t.Helper()
	if diff := cmp.Diff(want, f.lines()); diff != "" {
		t.Errorf("rows in each part (-want +got):\n%s", diff)
	}
}

// unwrap turns json_array parts into ndjson.
func unwrap(t *testing.T, f files) files {
	t.Helper()
	out := files{}
	for name, data := range f {
		var array []json.RawMessage
		testkit.Must(t, json.Unmarshal(data, &array))
		for _, row := range array {
			out[name] = append(append(out[name], row...), '\n')
		}
	}
	return out
}

func TestEveryOutputGetsEveryRowUnderItsOwnRotation(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+tail("a",
		toDisk("rows", rotate("max_rows", 100)),
		toDisk("whole"),
		toDisk("arrays", `format = "json_array"`, rotate("max_rows", 120)),
		toS3("bytes", rotate("max_bytes", float64(len(rows(0, 200))-1))),
	))
	p.write("a.ndjson", rows(0, 250))
	wantText(t, p.once(), "Read 250 rows", "published 9 parts", "rejected 0 rows")

	for _, c := range []struct {
		parts files
		lines []int
	}{
		{p.parts("data/rows"), []int{100, 100, 50}},
		{p.parts("data/whole"), []int{250}},
		{unwrap(t, p.parts("data/arrays")), []int{120, 120, 10}},
		{store.Objects(t, "bytes/"), []int{200, 50}},
	} {
		wantRows(t, c.parts.joined(), rows(0, 250))
		wantLines(t, c.parts, c.lines...)
		for _, name := range c.parts.names() {
			if !plainName.MatchString(name) {
				t.Errorf("a part is named %s", name)
			}
		}
	}
	p.wantNoWorkFiles()
}

func TestALaterRunCarriesOnAndMakesNoEmptyPart(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out", rotate("max_rows", 10))))
	p.write("a.ndjson", rows(0, 20))
	p.once()
	wantText(t, p.once(), "No changes.", "Read 0 rows")
	p.append("a.ndjson", rows(20, 25))
	p.once()

	parts := p.parts("data/out")
	wantRows(t, parts.joined(), rows(0, 25))
	wantLines(t, parts, 10, 10, 5)
	if last := parts.names()[2]; !strings.HasSuffix(last, "-000003.ndjson") {
		t.Errorf("the third part is named %s", last)
	}
}

func TestInputsAreMergedAndEachKeepsItsOrder(t *testing.T) {
	t.Parallel()
	p := newProject(t, `pipeline "a" {
  input "file" "old" { path = "old.ndjson" }
  input "file" "again" {
    path          = "again.ndjson"
    read_strategy = "earliest"
  }
`+toDisk("out")+"}\n")
	p.write("old.ndjson", rows(0, 30_000))
	p.write("again.ndjson", "1\n2\n")
	p.once()
	p.once()

	parts := p.parts("data/out")
	wantLines(t, parts, 30_002, 2)
	wantRows(t, regexp.MustCompile(`(?m)^\d\n`).ReplaceAllString(parts.joined(), ""), rows(0, 30_000))
}

func TestAnOpenPartIsReadableAndAnIdleOneClosesOnTime(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+tail("a", toDisk("open"), toS3("timed", rotate("interval_secs", 0.2))))
	k := p.apply()
	for i := 1; i <= 2; i++ {
		p.append("a.ndjson", rows(10*i-10, 10*i))
		p.awaitRows("data/open", 10*i)
		testkit.Eventually(t, "the timer", func() bool { return len(store.Objects(t, "timed/")) == i })
	}
	k.stop()
	wantLines(t, p.parts("data/open"), 20)
	wantLines(t, store.Objects(t, "timed/"), 10, 10)
}

func TestABadLineIsOneRejectWithItsBytesAndPlace(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out")))
	good := rows(0, 2)
	p.write("a.ndjson", good+"{\"n\":\n\n\"caf\xe9\"\n"+rows(2, 4))
	wantText(t, p.apply("--once").exits(3), "rejected 2 rows", ".kayak/rejects/a")
	p.once()
	wantRows(t, p.parts("data/out").joined(), rows(0, 4))

	type reject struct {
		Line, Offset int
		Row          string
		RowBase64    []byte `json:"row_base64"`
	}
	var got []reject
	for line := range strings.Lines(p.parts(".kayak/rejects/a").joined()) {
		var r reject
		testkit.Must(t, json.Unmarshal([]byte(line), &r))
		got = append(got, r)
		wantText(t, line, `a.ndjson"`, `"reason":"invalid JSON`)
	}
	want := []reject{{Line: 3, Offset: len(good), Row: `{"n":`}, {Line: 5, Offset: len(good) + 7, RowBase64: []byte("\"caf\xe9\"")}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rejects (-want +got):\n%s", diff)
	}
}

func TestARefusedApplyWritesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ declarations, says string }{
		"misspelt key":    {tail("a", toDisk("out", "rotate { max_row = 1 }")), `Did you mean "max_rows"`},
		"missing input":   {tail("nothing", toDisk("out")), "nothing.ndjson"},
		"unwritable root": {`connection "file" "shut" { root = "data/shut" }` + "\n" + tail("a", output("file", "out", "connection.file.shut", `path = "x"`, nil)), "data/shut"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.declarations)
			p.write("a.ndjson", rows(0, 1))
			testkit.Must(t, os.MkdirAll(p.path("data"), 0o755))
			testkit.Must(t, os.Mkdir(p.path("data/shut"), 0o555))
			before := p.tree()
			wantText(t, p.apply("--once").exits(1), "main.hcl", c.says)
			if after := p.tree(); !slices.Equal(before, after) {
				t.Errorf("the project went from %q to %q", before, after)
			}
		})
	}
}

func (p *project) tree() (paths []string) {
	p.t.Helper()
	testkit.Must(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

func TestOneApplyHoldsAStateDirectory(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out")))
	p.write("a.ndjson", rows(0, 5))
	k := p.apply()
	p.awaitRows("data/out", 5)
	wantText(t, p.apply("--once").exits(1), "locked by another kayak apply", "--state-dir")
	wantText(t, p.start("plan", "conf", "--data-dir", "data").exits(0), "No changes.")
	if s := p.status(); !s.Running || s.PID != k.cmd.Process.Pid {
		t.Errorf("status beside a running apply: %+v", s)
	}
	k.signal(syscall.SIGINT)
	k.exits(0)
	if p.status().Running {
		t.Error("status still sees an apply")
	}
}
