package e2e

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"kayak/internal/disk"
	"kayak/internal/testkit"
)

const stagedFiles = ".kayak/pipelines/a/staged/.kayak-*"

// job is a run of --once that has read some rows from a pipe, and waits for more.
type job struct {
	*project
	process *process
	pipe    io.WriteCloser
}

func startJob(p *project, head string, flags ...string) job {
	p.t.Helper()
	cmd := p.command(append([]string{"apply", "conf", "--data-dir", "data", "--once"}, flags...)...)
	pipe, err := cmd.StdinPipe()
	testkit.Must(p.t, err)
	j := job{p, p.launch(cmd), pipe}
	_, err = io.WriteString(pipe, head)
	testkit.Must(p.t, err)
	return j
}

// finish sends the last rows, and returns what kayak printed.
func (j job) finish(rest string, code int) string {
	j.t.Helper()
	_, err := io.WriteString(j.pipe, rest)
	testkit.Must(j.t, err)
	testkit.Must(j.t, j.pipe.Close())
	return j.process.exits(code)
}

// awaitDraft returns the work file in dir, once it has some bytes.
func (p *project) awaitDraft(dir string) (draft string) {
	p.t.Helper()
	testkit.Eventually(p.t, "a draft in "+dir, func() bool {
		found, _ := filepath.Glob(p.path(dir + "/.kayak-*"))
		if len(found) != 1 {
			return false
		}
		draft = found[0]
		info, err := os.Stat(draft)
		return err == nil && info.Size() > 0
	})
	return draft
}

func (p *project) stat(path string) os.FileInfo {
	p.t.Helper()
	info, err := os.Lstat(path)
	testkit.Must(p.t, err)
	return info
}

// hold returns what a file is, and keeps its inode from being used again.
func (p *project) hold(path string) os.FileInfo {
	p.t.Helper()
	f, err := os.Open(path)
	testkit.Must(p.t, err)
	p.t.Cleanup(func() { f.Close() })
	return p.stat(path)
}

const manyRows = 60_000 // more than columns are guessed from

func TestAJobEncodesItsPartBeforeItsInputEnds(t *testing.T) {
	t.Parallel()
	j := startJob(newProject(t, fromStdin(toDisk("out", `format = "csv"`))), rows(0, manyRows))
	draft := j.hold(j.awaitDraft("data/out"))
	wantLines(t, j.parts("data/out"))
	j.finish(rows(manyRows, manyRows+10), 0)
	wantRows(t, asRows(t, j.parts("data/out")), rows(0, manyRows+10))
	if !os.SameFile(draft, j.stat(j.path(j.only("data/out/*.csv")))) {
		t.Error("the part was encoded a second time")
	}
	j.wantNoWorkFiles()
}

func TestNothingRestsOnADraft(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(draft string) error{
		"deleted":   os.Remove,
		"truncated": func(draft string) error { return os.Truncate(draft, 0) },
		"replaced": func(draft string) error {
			_ = os.Remove(draft) // or else the next call fails
			return os.Symlink("elsewhere", draft)
		},
		"directory deleted": func(draft string) error { return os.RemoveAll(filepath.Dir(draft)) },
		"directory moved":   func(draft string) error { return os.Rename(filepath.Dir(draft), filepath.Dir(draft)+".old") },
	} {
		t.Run(name, func(t *testing.T) {
			j := startJob(newProject(t, fromStdin(toDisk("out", `format = "csv"`))), rows(0, manyRows))
			testkit.Must(t, harm(j.awaitDraft("data/out")))
			j.finish(rows(manyRows, manyRows+10), 0)
			wantRows(t, asRows(t, j.parts("data/out")), rows(0, manyRows+10))
			wantLines(t, j.parts("data/out.old"))
			j.wantNoWorkFiles()
		})
	}
}

func TestAKilledJobLeavesNoDraftUnderItsFormerRoot(t *testing.T) {
	t.Parallel()
	j := startJob(newProject(t, fromStdin(toDisk("out", `format = "csv"`))), rows(0, manyRows))
	j.awaitDraft("data/out")
	j.awaitRead("a", manyRows)
	j.process.kill()
	j.write("conf/local.hcl", strings.Replace(localConnection, `"data"`, `"data/new"`, 1))
	j.once()
	wantRows(t, asRows(t, j.parts("data/new/out")), rows(0, manyRows))
	j.wantNoWorkFiles()
}

func TestALateRejectLeavesTheOldSingleFileAndNoDraft(t *testing.T) {
	t.Parallel()
	p := newProject(t, fromStdin(toFixed("single_file", "one", "all.csv", `format = "csv"`)))
	p.write("data/one/all.csv", "old\n")
	testkit.Must(t, os.Chmod(p.path("data/one/all.csv"), 0o600))
	j := startJob(p, rows(0, manyRows))
	if mode := p.stat(p.awaitDraft("data/one")).Mode(); mode != 0o600 {
		t.Errorf("the draft of a private file has the mode %v", mode)
	}
	wantText(t, j.finish("bad\n", 1), "all.csv was not written")
	wantRows(t, p.parts("data/one").joined(), "old\n")
	p.wantNoWorkFiles()
}

func TestAStagedPartThatChangesUnderAJobIsNotPublished(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"csv", "json_array"} {
		t.Run(format, func(t *testing.T) {
			j := startJob(newProject(t, fromStdin(toDisk("out", `format = "`+format+`"`))), rows(0, 10))
			j.awaitRead("a", 10)
			j.damage(j.only(stagedFiles), func(content string) string { return strings.Replace(content, "row", "cow", 1) })
			wantText(t, j.finish(rows(10, 20), 1), "does not match its checksum")
			wantLines(t, j.parts("data/out"))
		})
	}
}

func TestAnArrayIsWrittenOnceAndOutlivesItsDirectory(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out", `format = "json_array"`)))
	p.write("a.ndjson", rows(0, 10))
	k := p.apply()
	p.awaitRead("a", 10)
	staged := p.hold(p.path(p.only(stagedFiles)))
	testkit.Must(t, os.RemoveAll(p.path("data")))
	k.stop()
	wantRows(t, asRows(t, p.parts("data/out")), rows(0, 10))
	if !os.SameFile(staged, p.stat(p.path(p.only("data/out/*.json")))) {
		t.Error("the part is a copy")
	}
	p.wantNoWorkFiles()
}

func TestALentFileHasTheModeAndGroupOfAnyOtherPart(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("lent", `format = "json_array"`), toDisk("live")))
	p.write("a.ndjson", rows(0, 10))
	for _, dir := range []string{p.path("data/lent"), p.path("data/live")} {
		testkit.Must(t, os.MkdirAll(dir, 0o750))
		_ = os.Chown(dir, -1, os.Getgid()+1) // few users may, and the mode is checked either way
		testkit.Must(t, os.Chmod(dir, 0o750|os.ModeSetgid))
	}
	p.once()
	lent, live := p.stat(p.path(p.only("data/lent/*"))), p.stat(p.path(p.only("data/live/*")))
	group := func(info os.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Gid }
	if lent.Mode() != live.Mode() || group(lent) != group(live) {
		t.Errorf("got %v in group %d, want %v in group %d", lent.Mode(), group(lent), live.Mode(), group(live))
	}
}

func TestAnOpenArrayIsFinishedThoughItsFormatIsEdited(t *testing.T) {
	t.Parallel()
	p := killedMidway(t, `format = "json_array"`)
	p.declare(tail("a", toDisk("out", `format = "csv"`)))
	p.once()
	wantRows(t, asRows(t, p.parts("data/out")), rows(0, 40))
	wantText(t, strings.Join(p.parts("data/out").names(), " "), "000003.json", "000004.csv")
}

func TestPartsAreCopiedFromAStateDirectoryOnAnotherDisk(t *testing.T) {
	t.Parallel()
	p := newProject(t, fromStdin(toDisk("out", `format = "json_array"`, rotate("max_rows", 4)), toFixed("single_file", "one", "all.ndjson")))
	other, err := os.MkdirTemp("/dev/shm", "kayak") //nolint:usetesting // it must lie on another disk
	if err != nil {
		t.Skip("there is no second disk:", err)
	}
	defer os.RemoveAll(other)
	if disk.AreOnOne(other, p.dir) {
		t.Skip("there is no second disk")
	}
	startJob(p, rows(0, 5), "--state-dir", other).finish(rows(5, 10), 0)
	wantRows(t, asRows(t, p.parts("data/out")), rows(0, 10))
	wantRows(t, p.parts("data/one").joined(), rows(0, 10))
	p.wantNoWorkFiles()
}
