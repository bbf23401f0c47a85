package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"kayak/apply/status"
	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

// running starts apply on ten rows of the pipeline a, and waits for them.
func running(t *testing.T, declarations string) (*project, *process) {
	t.Helper()
	p := newProject(t, declarations)
	p.write("a.ndjson", rows(0, 10))
	k := p.apply()
	p.awaitRead("a", 10)
	return p, k
}

func TestAnEditThatChangesNoSettingTouchesNothing(t *testing.T) {
	t.Parallel()
	p, k := running(t, whole(toDisk("out")))
	testkit.Must(t, os.Chtimes(p.path("conf/main.hcl"), time.Now(), time.Now()))
	testkit.Must(t, os.Chmod(p.path("conf/main.hcl"), 0o600))
	p.append("conf/main.hcl", "# a comment\n")
	k.says("reloaded", 1)
	p.start("fmt", "conf").exits(0)
	k.says("reloaded", 2)
	p.append("a.ndjson", rows(10, 20))
	p.awaitRows("data/out", 20)
	if n := strings.Count(k.stop(), "No changes."); n != 2 {
		t.Errorf("%d plans with no changes, want 2", n)
	}
	wantLines(t, p.parts("data/out"), 20)
}

func TestRowsFlowThroughABrokenEditAndTheNextGoodOneApplies(t *testing.T) {
	t.Parallel()
	p, k := running(t, whole(toDisk("first")))
	// The first block alone would be a good edit.
	p.declare(whole(toDisk("second")) + `pipeline "b" { inptu }`)
	k.says("refused an edit", 1)
	p.append("a.ndjson", rows(10, 20))
	p.awaitRows("data/first", 20)
	testkit.Eventually(t, "the refusal in status", func() bool {
		reload := p.status().Reload
		return reload != nil && !reload.Applied && strings.Contains(reload.Error, "main.hcl")
	})

	p.declare(whole(toDisk("third")))
	k.says("reloaded", 1)
	p.append("a.ndjson", rows(20, 30))
	p.awaitRows("data/third", 10)
	wantText(t, k.stop(), "Plan: 0 to add, 1 to change, 0 to destroy.")
	wantRows(t, p.parts("data/first").joined()+p.parts("data/third").joined(), rows(0, 30))
	wantLines(t, p.parts("data/second"))
}

func TestAnEditSavedInStepsIsOneReload(t *testing.T) {
	t.Parallel()
	before, after := tail("a", toDisk("old")), tail("a", toDisk("new"))
	for name, save := range map[string]func(p *project){
		"an editor renames and writes in halves": func(p *project) {
			testkit.Must(t, os.Rename(p.path("conf/main.hcl"), p.path("conf/main.hcl~")))
			p.write("conf/main.hcl", after[:40])
			time.Sleep(20 * time.Millisecond)
			p.append("conf/main.hcl", after[40:])
		},
		"git changes many files": func(p *project) {
			testkit.Must(t, os.Remove(p.path("conf/main.hcl")))
			for i := range 30 {
				p.write(fmt.Sprintf("conf/%d.hcl", i), fmt.Sprintf("locals { n%d = 1 }", i))
			}
			p.write("conf/new.hcl", after)
		},
		"a volume swaps its link": func(p *project) {
			p.write("conf/..2/main.hcl", after)
			testkit.Must(t, os.Symlink("..2", p.path("conf/..data_tmp")))
			testkit.Must(t, os.Rename(p.path("conf/..data_tmp"), p.path("conf/..data")))
			testkit.Must(t, os.RemoveAll(p.path("conf/..1")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "")
			p.write("conf/..1/main.hcl", before)
			testkit.Must(t, os.Symlink("..1", p.path("conf/..data")))
			testkit.Must(t, os.Remove(p.path("conf/main.hcl")))
			testkit.Must(t, os.Symlink("..data/main.hcl", p.path("conf/main.hcl")))
			p.write("a.ndjson", rows(0, 10))
			k := p.apply()
			p.awaitRows("data/old", 10)
			save(p)
			k.says("reloaded", 1)
			p.append("a.ndjson", rows(10, 20))
			p.awaitRows("data/new", 10)
			if out := k.stop(); strings.Count(out, "reloaded") != 1 || strings.Contains(out, "refused") {
				t.Error("want one reload, and no refusal")
			}
		})
	}
}

func TestAVarFileIsWatchedAndAConnectionReachesItsPipelines(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out")))
	p.write("conf/local.hcl", "variable \"site\" {}\nconnection \"file\" \"local\" { root = \"data/${var.site}\" }\n")
	p.write("vars/site.tfvars", `site = "east"`)
	p.write("a.ndjson", rows(0, 10))
	k := p.apply("--var-file", "vars/site.tfvars")
	p.awaitRows("data/east/out", 10)
	p.write("vars/site.tfvars", `site = "west"`)
	k.says("reloaded", 1)
	p.append("a.ndjson", rows(10, 20))
	p.awaitRows("data/west/out", 10)
	k.stop()
	wantRows(t, p.parts("data/east/out").joined()+p.parts("data/west/out").joined(), rows(0, 20))
}

func TestARefusedEditIsTriedAgainWhenItsCauseHasPassed(t *testing.T) {
	t.Parallel()
	p, k := running(t, tail("a", toDisk("out")))
	p.write("data/later", "a file in the way")
	p.declare(tail("a", toDisk("later")))
	k.says("refused an edit", 1)
	testkit.Must(t, os.Remove(p.path("data/later")))
	k.says("reloaded", 1)
	p.append("a.ndjson", rows(10, 20))
	p.awaitRows("data/later", 10)
}

func TestABacklogFollowsAnEditAwayFromADeadEndpoint(t *testing.T) {
	t.Parallel()
	dead, alive := s3test.Fake(t), s3test.Fake(t)
	declared := tail("a", toS3("out", rotate("max_rows", 10)))
	p, k := running(t, dead.HCL("lake")+declared)
	testkit.Eventually(t, "the first part", func() bool { return len(dead.Objects(t, "")) == 1 })
	p.awaitStatus("a", "it to be recorded", func(s status.Pipeline) bool { return s.RowsLanded == 10 })
	dead.Inject(s3test.Hang())
	p.append("a.ndjson", rows(10, 40))
	p.awaitRead("a", 40)

	p.declare(alive.HCL("lake") + declared)
	testkit.Eventually(t, "the backlog", func() bool { return len(alive.Objects(t, "")) == 3 })
	k.stop()
	wantRows(t, files(alive.Objects(t, "")).joined(), rows(10, 40))
}

func TestARenameNeedsAMovedBlockAndThenKeepsItsPlace(t *testing.T) {
	t.Parallel()
	declared := tail("a", toDisk("out"))
	p, k := running(t, declared)
	renamed := strings.Replace(declared, `pipeline "a"`, `pipeline "b"`, 1)
	p.declare(renamed)
	k.says("from = pipeline.a", 1)
	p.declare(renamed + "moved {\n  from = pipeline.a\n  to = pipeline.b\n}\n")
	k.says("reloaded", 1)
	p.append("a.ndjson", rows(10, 20))
	p.awaitRead("b", 20)
	k.stop()
	p.once()
	wantLines(t, p.parts("data/out"), 20)
	if all := p.status().Pipelines; len(all) != 1 {
		t.Errorf("pipelines: %+v", all)
	}
}

func TestARemovedPipelineDrainsOrIsStrandedAndForgetsNothing(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	declared := tail("a", toS3("out", halfHourly), toDisk("disk"))
	p, k := running(t, store.HCL("lake")+declared)

	p.declare("")
	p.awaitStatus("a", "it to be stranded", inPhase(state.Stranded))
	wantText(t, p.start("status").exits(0), "10 rows of output.s3.out are stranded")
	wantText(t, p.start("plan", "conf", "--data-dir", "data").exits(0), "Stranded backlogs")
	k.stop()

	k = p.apply()
	k.says("No changes.", 1)
	p.declare(store.HCL("lake"))
	testkit.Eventually(t, "the backlog", func() bool { return len(store.Objects(t, "")) == 1 })
	p.append("a.ndjson", rows(10, 20))
	p.declare(store.HCL("lake") + declared)
	p.awaitRead("a", 20)
	k.stop()
	wantRows(t, files(store.Objects(t, "")).joined(), rows(0, 20))
	wantRows(t, p.parts("data/disk").joined(), rows(0, 20))
}

func TestAPipelineThatNeedsRepairDisturbsNoOtherAndResumesAtSIGHUP(t *testing.T) {
	t.Parallel()
	p, k := running(t, tail("a", toDisk("out", `format = "json_array"`, rotate("max_rows", 20)))+tail("b", toDisk("other")))
	staged := p.only(stagedFiles)
	p.damage(staged, damages["zeroed"])
	p.append("a.ndjson", rows(10, 20))
	wantText(t, p.awaitStatus("a", "it to fail", inPhase(state.Failed)).LastError, staged)
	p.write("b.ndjson", rows(0, 10))
	p.awaitRows("data/other", 10)

	p.write(staged, "[\n"+strings.ReplaceAll(strings.TrimSpace(rows(0, 20)), "\n", ",\n"))
	k.signal(syscall.SIGHUP)
	p.awaitStatus("a", "it to resume", func(s status.Pipeline) bool { return s.RowsLanded == 20 })
	k.stop()
	wantRows(t, unwrap(t, p.parts("data/out")).joined(), rows(0, 20))
}
