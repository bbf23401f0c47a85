package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kayak/apply/status"
	"kayak/internal/testkit"
)

// damages are what a bad disk or a bad restore does to a file.
var damages = map[string]func(content string) string{
	"emptied":   func(string) string { return "" },
	"cut short": func(content string) string { return content[:60] },
	"zeroed":    func(content string) string { return strings.Repeat("\x00", len(content)) },
}

func (p *project) damage(name string, how func(string) string) (undo func()) {
	content := testkit.ReadFile(p.t, p.path(name))
	p.write(name, how(content))
	return func() { p.write(name, content) }
}

// only returns the one file that a glob matches.
func (p *project) only(glob string) string {
	p.t.Helper()
	paths, err := filepath.Glob(p.path(glob))
	if err != nil || len(paths) != 1 {
		p.t.Fatalf("%s matches %q: %v", glob, paths, err)
	}
	return strings.TrimPrefix(paths[0], p.dir+"/")
}

// killedMidway returns a project that was killed with 25 rows in a checkpoint,
// 5 of them in an open part, and that has 15 more to read.
func killedMidway(t *testing.T, settings ...string) *project {
	t.Helper()
	p := newProject(t, tail("a", toDisk("out", append(settings, rotate("max_rows", 10))...)))
	p.write("a.ndjson", rows(0, 25))
	k := p.apply()
	p.awaitStatus("a", "two parts", func(s status.Pipeline) bool { return s.RowsIn == 25 && s.Outputs[0].PartsPublished == 2 })
	testkit.Eventually(t, "their work files to go", func() bool {
		work, _ := filepath.Glob(p.path("data/out/.kayak-*"))
		staged, _ := filepath.Glob(p.path(stagedFiles))
		return len(work) == 0 && len(staged) <= 1
	})
	k.kill()
	p.append("a.ndjson", rows(25, 40))
	return p
}

func TestOneDamagedCheckpointIsRecoveredAndTwoAreRefused(t *testing.T) {
	t.Parallel()
	const a, b = ".kayak/pipelines/a/checkpoint.a", ".kayak/pipelines/a/checkpoint.b"
	for name, how := range damages {
		t.Run(name, func(t *testing.T) {
			p := killedMidway(t)
			undo := p.damage(b, how)
			p.damage(a, how)
			wantText(t, p.apply().exits(1), "checkpoint.a", "restore")
			undo()
			p.once()
			p.damage(b, how)
			p.once()
			wantRows(t, p.parts("data/out").joined(), rows(0, 40))
		})
	}
}

func TestADamagedStagedPartStopsItsPipelineUntilItIsRestored(t *testing.T) {
	t.Parallel()
	for name, how := range damages {
		t.Run(name, func(t *testing.T) {
			p := killedMidway(t, `format = "json_array"`)
			staged := p.only(stagedFiles)
			undo := p.damage(staged, how)
			wantText(t, p.apply().exits(1), staged, "restore it from a backup, or move it away")
			wantLines(t, unwrap(t, p.parts("data/out")), 10, 10)
			undo()
			p.once()
			wantRows(t, unwrap(t, p.parts("data/out")).joined(), rows(0, 40))
		})
	}
}

func TestADeletedStagedPartIsReportedAsLost(t *testing.T) {
	t.Parallel()
	p := killedMidway(t, `format = "json_array"`)
	staged := p.only(stagedFiles)
	testkit.Must(t, os.Remove(p.path(staged)))
	wantText(t, p.apply("--once").exits(1), staged, "deleted before its 5 rows were published")
	wantRows(t, unwrap(t, p.parts("data/out")).joined(), rows(0, 20)+rows(25, 40))
	wantText(t, p.start("status").exits(0), "gap", "5 rows")
}

func TestAnOpenPartThatWasCutWhileStoppedIsReported(t *testing.T) {
	t.Parallel()
	p := killedMidway(t)
	open := p.only("data/out/*-000003.ndjson")
	p.damage(open, damages["emptied"])
	wantText(t, p.apply("--once").exits(1), open, "has only 0 of its")
	wantRows(t, p.parts("data/out").joined(), rows(0, 20)+rows(25, 40))
}

func TestWritingGoesOnWhenTheOpenPartIsTakenAway(t *testing.T) {
	t.Parallel()
	for name, take := range map[string]func(p *project, part string) error{
		"deleted":           func(p *project, part string) error { return os.Remove(p.path(part)) },
		"truncated":         func(p *project, part string) error { return os.Truncate(p.path(part), 0) },
		"directory deleted": func(p *project, _ string) error { return os.RemoveAll(p.path("data")) },
		"moved":             func(p *project, part string) error { return os.Rename(p.path(part), p.path("moved")) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, tail("a", toDisk("out"), toDisk("other", rotate("max_rows", 5))))
			p.write("a.ndjson", rows(0, 10))
			k := p.apply()
			p.awaitStatus("a", "the rows to land", func(s status.Pipeline) bool { return s.RowsLanded == 10 })
			part := p.only("data/out/*.ndjson")
			testkit.Must(t, take(p, part))
			p.append("a.ndjson", rows(10, 20))
			p.awaitRead("a", 20)
			wantText(t, k.stop(), part, "deleted, moved or changed")
			wantRows(t, p.parts("data/out").joined(), rows(10, 20))
			if name == "moved" {
				wantRows(t, testkit.ReadFile(t, p.path("moved")), rows(0, 10))
			}
			if name != "directory deleted" {
				wantRows(t, p.parts("data/other").joined(), rows(0, 20))
			}
			if gaps := p.status().Pipelines[0].Gaps; len(gaps) != 1 {
				t.Errorf("gaps: %+v", gaps)
			}
		})
	}
}

func TestStateDeletedUnderARunningApplyIsNoReset(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out")))
	p.write("a.ndjson", rows(0, 10))
	k := p.apply()
	p.awaitStatus("a", "the rows to land", func(s status.Pipeline) bool { return s.RowsLanded == 10 })
	testkit.Must(t, os.Rename(p.path(".kayak/pipelines"), p.path("gone")))
	p.append("a.ndjson", rows(10, 20))
	wantText(t, k.exits(1), "was deleted while kayak ran")

	testkit.Must(t, os.Rename(p.path("gone"), p.path(".kayak/pipelines")))
	p.once()
	wantRows(t, p.parts("data/out").joined(), rows(0, 20))
}

func TestADirectoryThatCannotBeWrittenHoldsUpNoOtherOutput(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("good"), toDisk("bad", rotate("max_rows", 10))))
	p.write("a.ndjson", rows(0, 10))
	k := p.apply()
	p.awaitStatus("a", "a part", func(s status.Pipeline) bool { return s.RowsIn == 10 && s.Outputs[1].PartsPublished == 1 })
	// A link that leads out of the sandbox is refused at run time as at plan time.
	testkit.Must(t, os.Rename(p.path("data/bad"), p.path("outside")))
	testkit.Must(t, os.Symlink(p.path("outside"), p.path("data/bad")))
	p.append("a.ndjson", rows(10, 35))
	p.awaitRows("data/good", 35)
	k.says("outside the root", 1)
	wantLines(t, p.parts("outside"), 10)

	testkit.Must(t, os.Remove(p.path("data/bad")))
	k.stop()
	wantRows(t, p.parts("outside").joined()+p.parts("data/bad").joined(), rows(0, 35))
}

func TestLinesOfTextWaitAsRowsWhileTheirDirectoryFails(t *testing.T) {
	t.Parallel()
	asText := `format = "text"`
	p := newProject(t, strings.Replace(tail("a", toDisk("out", asText, rotate("max_rows", 10))), `{ path = "a.ndjson" }`, "{\npath = \"a.ndjson\"\n"+asText+"\n}", 1))
	p.write("a.ndjson", rows(0, 20))
	k := p.apply()
	p.awaitStatus("a", "two parts", func(s status.Pipeline) bool { return s.RowsIn == 20 && s.Outputs[0].PartsPublished == 2 })
	testkit.Must(t, os.Rename(p.path("data/out"), p.path("outside")))
	testkit.Must(t, os.Symlink(p.path("outside"), p.path("data/out")))
	p.append("a.ndjson", rows(20, 45))
	p.awaitRead("a", 45)
	testkit.Must(t, os.Remove(p.path("data/out")))
	wantText(t, k.stop(), "rows wait in the state directory")
	wantRows(t, p.parts("outside").joined()+p.parts("data/out").joined(), rows(0, 45))
}
