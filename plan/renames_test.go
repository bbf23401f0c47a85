package plan_test

import (
	"strings"
	"testing"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

const (
	renamed = "Pipeline renamed without a moved block"
	fresh   = "Fresh state beside existing parts"

	movedAToB = "moved {\n from = pipeline.a\n to = pipeline.b\n}"
)

func TestARenameIsRefusedOnlyIfRowsWouldLandTwice(t *testing.T) {
	const lake = `connection "s3" "lake" { bucket = "events" }`
	in, out := reads("logs/*.ndjson"), writes("file", "out")
	for name, c := range map[string]struct{ before, after, want string }{
		"nothing else changes": {in + "\n" + out, in + "\n" + out, renamed},
		"a wider glob":         {in + "\n" + out, reads("logs/**") + "\n" + out, renamed},
		"a narrower glob":      {in + "\n" + out, reads("./logs/app.ndjson") + "\n" + out, renamed},
		"another spelling":     {in + "\n" + out, in + "\n" + writes("file", "./out/", `format = "csv"`), renamed},
		"a rolling file":       {in + "\n" + writes("rolling_file", "log"), in + "\n" + writes("rolling_file", "log"), renamed},
		"a prefix":             {in + "\n" + uploads("lake", "out"), in + "\n" + uploads("lake", "out/"), renamed},
		"an http input":        {listens("127.0.0.1:8080") + "\n" + out, listens("localhost:8080") + "\n" + out, renamed},

		"another input":  {before: in + "\n" + out, after: reads("other/*.ndjson") + "\n" + out},
		"another place":  {before: in + "\n" + out, after: in + "\n" + writes("file", "elsewhere")},
		"another prefix": {before: in + "\n" + uploads("lake", "out"), after: in + "\n" + uploads("lake", "elsewhere")},
	} {
		t.Run(name, func(t *testing.T) {
			opts := enter(t)
			opts.Offline = true
			before := applied(t, local, lake, pipeline("a", c.before))
			wantError(t, makePlan(t, opts, local, lake, pipeline("b", c.after)), c.want)
			wantError(t, makePlan(t, opts, local, lake, pipeline("b", c.after), movedAToB), "")

			// A pull request has only its base to go by.
			opts.State, opts.Against = "none", before
			wantError(t, makePlan(t, opts, local, lake, pipeline("b", c.after)), c.want)
		})
	}
}

func TestARenameIsSeenByAFileThatUnlikeGlobsShare(t *testing.T) {
	opts := enter(t)
	testkit.WriteFile(t, "logs/app.ndjson", "{}\n")
	applied(t, local, pipeline("a", reads("logs/*.ndjson"), writes("file", "out")))
	wantError(t, makePlan(t, opts, local, pipeline("b", reads("logs/app.*"), writes("file", "out"))), renamed)
}

func TestTheBlockThatARefusalShowsMendsIt(t *testing.T) {
	opts := enter(t)
	opts.Offline = true
	for _, key := range []string{`shop`, `a \"b\" \\ $${c} é`} {
		body := reads("in.ndjson") + "\n" + writes("file", "out")
		applied(t, local, pipeline("a", body))
		after := local + pipeline("a", `for_each = toset(["`+key+`"])`, body)
		p := makePlan(t, opts, after)
		wantError(t, p, renamed)
		p = makePlan(t, opts, after, strings.Split(p.Diagnostics[0].Detail, "\n\n")[1])
		wantError(t, p, "")
		wantText(t, p, `pipeline.a has moved to pipeline.a["`, "restarts and keeps its place")
	}
}

func TestAMoveNeverReplacesACheckpoint(t *testing.T) {
	opts := enter(t)
	b := pipeline("b", reads("b.ndjson"), writes("file", "b"))
	applied(t, local, pipeline("a", reads("a.ndjson"), writes("file", "a")), b)
	wantError(t, makePlan(t, opts, local, b, movedAToB), "Both ends of the move have state")
}

func TestFreshStateBesideRowsSaysHowMuchWouldBeReadAgain(t *testing.T) {
	const part = "2026-01-01T00-00-00Z-000001.ndjson"
	opts, store := enter(t), s3test.Fake(t)
	store.Put(t, "full/"+part, []byte("{}\n"))
	for _, name := range []string{"data/full/" + part, "data/full.log", "data/split/k=1/" + part, "data/notes/README"} {
		testkit.WriteFile(t, name, "{}\n")
	}
	testkit.WriteFile(t, "in.ndjson", strings.Repeat("{}\n", 1000))
	connections := local + store.HCL("lake")

	for _, output := range []string{writes("file", "full"), writes("file", "split", "partition_by = { k = row.k }"), writes("rolling_file", "full.log"), uploads("lake", "full")} {
		p := makePlan(t, opts, connections, pipeline("a", reads("in.ndjson"), output))
		wantWarning(t, p, fresh)
		wantWarning(t, p, "3.0 kB would be read again")
		wantWarning(t, makePlan(t, opts, connections, pipeline("a", reads("in.ndjson", `read_strategy = "latest"`), output)), "")
	}
	for _, output := range []string{writes("file", "notes"), writes("rolling_file", "new.log"), uploads("lake", "ful")} {
		wantWarning(t, makePlan(t, opts, connections, pipeline("a", reads("in.ndjson"), output)), "")
	}
	declared := connections + pipeline("a", reads("in.ndjson"), writes("file", "full"))
	applied(t, declared)
	wantWarning(t, makePlan(t, opts, declared), "")
}
