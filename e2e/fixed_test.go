package e2e

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

var backupName = regexp.MustCompile(`^a\.log\.\d{8}-\d{6}$`)

// rolled returns the backups of a.log in dir and then the file itself, each
// without its first line, which must be head.
func (p *project) rolled(dir, head string) files {
	p.t.Helper()
	found := files{}
	for name, data := range p.parts(dir) {
		rest, headed := strings.CutPrefix(string(data), head)
		if !headed {
			p.t.Errorf("%s does not start with %q", name, head)
		}
		if name == "a.log" {
			name = "the file itself" // sorts last
		} else if !backupName.MatchString(name) {
			p.t.Errorf("a backup is named %s", name)
		}
		found[name] = []byte(rest)
	}
	return found
}

func TestARollingFileIsReopenedWithOneFirstLine(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", output("rolling_file", "log", "connection.file.local", `path = "a.log"`, []string{`first_line = "# orders"`})))
	for i := range 3 {
		p.append("a.ndjson", rows(10*i, 10*i+10))
		p.once()
	}
	wantLines(t, p.rolled("data", "# orders\n"), 30)
	wantRows(t, p.rolled("data", "# orders\n").joined(), rows(0, 30))
}

func TestARollingFileKeepsWhatOthersWroteBetweenRuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toFixed("rolling_file", "log", "a.log", `first_line = "# orders"`)))
	p.write("data/log/a.log", "older")
	p.write("a.ndjson", rows(0, 2))
	p.once()
	p.append("data/log/a.log", "a note\n")
	p.append("a.ndjson", rows(2, 4))
	p.once()
	wantRows(t, p.parts("data/log").joined(), "older\n"+rows(0, 2)+"a note\n"+rows(2, 4))
}

func TestARollingFileRollsBySizeAndNeverOverABackup(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toFixed("rolling_file", "log", "a.log", `first_line = "#"`, rotate("max_bytes", 1000))))
	for i := range 30 {
		p.write("data/log/a.log."+time.Now().UTC().Add(time.Duration(i)*time.Second).Format("20060102-150405"), "#\n"+rows(i, i+1))
	}
	p.write("a.ndjson", rows(30, 1000))
	p.once()
	got := p.rolled("data/log", "#\n")
	wantRows(t, got.joined(), rows(0, 1000))
	for name, data := range got {
		if len(data) > 1050 {
			t.Errorf("%s has %d bytes", name, len(data))
		}
	}
	p.wantNoWorkFiles()
}

func TestARollingFilePrunesOnlyItsOwnOldestBackups(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toFixed("rolling_file", "log", "a.log", "max_backup_files = 2", rotate("max_bytes", 1))))
	strangers := []string{"a.log.1", "a.log.20200101-000000.gz", "b.log.20200101-000000", "20200101-000000"}
	for _, name := range strangers {
		p.write("data/log/"+name, "")
	}
	p.write("a.ndjson", rows(0, 10))
	p.once()
	for _, name := range strangers {
		testkit.Must(t, os.Remove(p.path("data/log/"+name)))
	}
	wantRows(t, p.rolled("data/log", "").joined(), rows(7, 10))
}

func TestAnIdleRollingFileRollsOnTimeButNeverEmpty(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toFixed("rolling_file", "log", "a.log", `first_line = "#"`, rotate("interval_secs", 0.1))))
	k := p.apply()
	for i := 1; i <= 2; i++ {
		p.append("a.ndjson", rows(5*i-5, 5*i))
		testkit.Eventually(t, "a backup", func() bool {
			parts := p.parts("data/log")
			return len(parts) == i+1 && string(parts["a.log"]) == "#\n"
		})
		time.Sleep(300 * time.Millisecond)
	}
	k.stop()
	wantLines(t, p.rolled("data/log", "#\n"), 5, 5, 0)
}

// whole declares a pipeline that reads all of a.ndjson at each start.
func whole(outputs ...string) string {
	return strings.Replace(tail("a", outputs...), `{ path = "a.ndjson" }`, "{\n path = \"a.ndjson\"\n read_strategy = \"earliest\"\n}", 1)
}

func TestASingleFileIsReplacedWholeOnDiskAndInS3(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		p := newProject(t, store.HCL("lake")+whole(
			toFixed("single_file", "one", "all.ndjson"),
			output("single_file", "up", "connection.s3.lake", `path = "all.json"`, []string{`format = "json_array"`}),
		))
		p.write("data/one/all.ndjson", "old\n")
		testkit.Must(t, os.Chmod(p.path("data/one/all.ndjson"), 0o604))
		for _, want := range []string{rows(0, 30), rows(5, 10)} {
			p.write("a.ndjson", want)
			p.once()
			wantRows(t, p.parts("data/one").joined(), want)
			wantRows(t, string(unwrap(t, store.Objects(t, ""))["all.json"]), want)
		}
		if info, err := os.Stat(p.path("data/one/all.ndjson")); err != nil || info.Mode() != 0o604 {
			t.Errorf("the file has lost its mode: %v, %v", info.Mode(), err)
		}
		p.wantNoWorkFiles()
	})
}

func TestASingleFileStaysAfterARejectOrNoRowsUnlessAsked(t *testing.T) {
	t.Parallel()
	for setting, c := range map[string]struct {
		input, want string
		code        int
	}{
		"allow_rejects": {rows(0, 2) + "bad\n", rows(0, 2), 3},
		"allow_empty":   {"\n", "", 0},
	} {
		t.Run(setting, func(t *testing.T) {
			p := newProject(t, whole(toFixed("single_file", "one", "all.ndjson")))
			p.write("data/one/all.ndjson", "old\n")
			p.write("a.ndjson", c.input)
			wantText(t, p.apply("--once").exits(1), "all.ndjson was not written", setting)
			wantRows(t, p.parts("data/one").joined(), "old\n")
			p.wantNoWorkFiles()

			p.declare(whole(toFixed("single_file", "one", "all.ndjson", setting+" = true")))
			p.apply("--once").exits(c.code)
			wantRows(t, testkit.ReadFile(t, p.path("data/one/all.ndjson")), c.want)
		})
	}
}

func TestASingleFileRunsOnceInARunningApplyAndIsNeverAFragment(t *testing.T) {
	t.Parallel()
	single := toFixed("single_file", "one", "all.ndjson", "allow_empty = true")
	p := newProject(t, whole(single))
	p.write("a.ndjson", rows(0, 10))
	k := p.apply()
	p.awaitStatus("a", "it to be done", inPhase(state.Done))
	p.append("a.ndjson", rows(10, 20))
	k.signal(syscall.SIGHUP)
	k.says("reloaded", 1)
	wantRows(t, p.parts("data/one").joined(), rows(0, 10))

	// With nothing else to repeat rows in, an edit reads the input again.
	p.declare(whole(single, toFixed("single_file", "two", "all.ndjson")))
	p.awaitRows("data/two", 20)
	p.awaitRows("data/one", 20)

	// With parts beside it, an edit may not rewind, so the file stays.
	p.append("a.ndjson", rows(20, 25))
	p.declare(whole(single, toDisk("parts")))
	p.awaitRows("data/parts", 5)
	wantText(t, k.stop(), "restart kayak to write it")
	wantRows(t, p.parts("data/one").joined(), rows(0, 20))
}
