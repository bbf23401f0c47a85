package e2e

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kayak/internal/testkit"
)

// plan runs kayak plan on the project, expects an exit code, and returns the output.
func (p *project) plan(code int, flags ...string) string {
	p.t.Helper()
	return p.start(append([]string{"plan", "conf", "--data-dir", "data"}, flags...)...).exits(code)
}

// stamps returns the mode, size and modification time of each path in the project.
func (p *project) stamps() map[string]string {
	p.t.Helper()
	stamps := map[string]string{}
	for _, path := range p.tree() {
		info, err := os.Lstat(p.path(path))
		testkit.Must(p.t, err)
		stamps[path] = fmt.Sprint(info.Mode(), info.Size(), info.ModTime())
	}
	return stamps
}

func TestPlanValidateAndStatusChangeNothingOnDisk(t *testing.T) {
	t.Parallel()
	declared := tail("a", toDisk("out"), toFixed("rolling_file", "log", "all.ndjson"))
	p := newProject(t, declared)
	p.write("a.ndjson", rows(0, 10))
	look := func() {
		t.Helper()
		before := p.stamps()
		p.plan(0)
		p.plan(0, "--offline", "--against", "conf")
		p.start("validate", "conf").exits(0)
		p.start("status").exits(0)
		if diff := cmp.Diff(before, p.stamps()); diff != "" {
			t.Errorf("the project changed (-before +after):\n%s", diff)
		}
	}
	look()
	p.once()
	p.declare(strings.Replace(declared, `"a"`, `"b"`, 1) + tail("c", toDisk("new")) + "moved {\n  from = pipeline.a\n  to = pipeline.b\n}\n")
	look()
}

func TestPlanBesideABusyApplyDisturbsNothing(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	testkit.Must(t, listener.Close())
	p := newProject(t, tail("a", toDisk("out", rotate("max_rows", 20)))+
		fmt.Sprintf("pipeline \"hook\" {\n  input \"http\" \"in\" { listen = %q }\n%s}\n", listener.Addr(), toDisk("hook")))
	p.write("a.ndjson", rows(0, 10))
	k := p.apply()
	p.awaitRead("a", 10)

	written := 10
	for range 10 {
		plan := p.start("plan", "conf", "--data-dir", "data", "--strict", "--detailed-exitcode")
		testkit.Eventually(t, "the plan", func() bool {
			p.append("a.ndjson", rows(written, written+10))
			written += 10
			return plan.ended()
		})
		wantText(t, plan.exits(0), "is held by the running kayak", "No changes.")
	}
	p.awaitRead("a", written)
	k.stop()
	wantRows(t, p.parts("data/out").joined(), rows(0, written))
}

// unprivileged runs kayak as a user who is not root, and who owns the project.
func (p *project) unprivileged(args ...string) *process {
	p.t.Helper()
	cmd := p.command(args...)
	if os.Getuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		testkit.Must(p.t, os.Chmod(binDir, 0o755))
		testkit.Must(p.t, os.Chmod(filepath.Dir(p.dir), 0o755))
		for _, path := range p.tree() {
			testkit.Must(p.t, os.Lchown(p.path(path), nobody, nobody))
		}
	}
	return p.launch(cmd)
}

func TestAUserWhoIsNotRootLearnsAtPlanTimeWhatIsDenied(t *testing.T) {
	t.Parallel()
	// Each mode leaves the group a write bit, so that only access(2) can tell.
	const noWrite, noRead, noEntry fs.FileMode = 0o570, 0o370, 0o070
	for name, c := range map[string]struct {
		path string
		mode fs.FileMode
		says []string
	}{
		"nothing":             {"data", 0o700, nil},
		"the root":            {"data", noWrite, []string{"Root is not writable", "local.hcl line 1", "not writable by user"}},
		"entering the root":   {"data", noEntry, []string{"Root is not writable", "not writable by user"}},
		"an output":           {"data/out", noWrite, []string{"Output path is not writable", "data/out is not writable by user"}},
		"syncing an output":   {"data/out", noRead, []string{"Output path is not writable"}},
		"a rolling file":      {"data/log/all.ndjson", noWrite, []string{"all.ndjson is not writable by user"}},
		"an input":            {"logs/a.ndjson", noRead, []string{"Input is not readable", "logs/a.ndjson", "exclude"}},
		"listing the inputs":  {"logs", noRead, []string{"Input is not readable", "logs"}},
		"entering the inputs": {"logs", 0o670, []string{"Input is not readable", "logs"}},
		"making the state":    {".", noWrite, []string{"Unusable state directory", "--state-dir"}},
		"a declaration":       {"conf/main.hcl", noRead, []string{"Cannot read conf/main.hcl: permission denied"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, strings.Replace(tail("a", toDisk("out"), toFixed("rolling_file", "log", "all.ndjson")), "a.ndjson", "logs/*.ndjson", 1))
			p.write("logs/a.ndjson", rows(0, 10))
			p.write("data/log/all.ndjson", "")
			testkit.Must(t, os.Mkdir(p.path("data/out"), 0o755))
			before := p.tree()
			run := func(code int, args ...string) string {
				testkit.Must(t, os.Chmod(p.path(c.path), c.mode))
				defer func() { testkit.Must(t, os.Chmod(p.path(c.path), 0o700)) }()
				return p.unprivileged(append(args, "conf", "--data-dir", "data")...).exits(code)
			}
			if c.says == nil {
				run(0, "plan", "--strict")
				run(0, "apply", "--once")
				wantRows(t, p.parts("data/out").joined(), rows(0, 10))
				return
			}
			wantText(t, run(1, "plan"), c.says...)
			wantText(t, run(1, "apply", "--once"), c.says...)
			if diff := cmp.Diff(before, p.tree()); diff != "" {
				t.Errorf("the project changed (-before +after):\n%s", diff)
			}
		})
	}
}

func TestAnOutputDirectorySwappedForALinkLeadsNoRowOut(t *testing.T) {
	t.Parallel()
	for _, swapped := range []string{"data/out", "data/log"} {
		p := newProject(t, tail("a", toDisk("out", rotate("max_rows", 10)), toFixed("rolling_file", "log", "all.ndjson", rotate("max_bytes", 100))))
		p.write("a.ndjson", rows(0, 10))
		k := p.apply()
		p.awaitRows("data/out", 10)

		outside := t.TempDir()
		testkit.Eventually(t, "the swap", func() bool {
			// kayak may make the directory again in between.
			return os.RemoveAll(p.path(swapped)) == nil && os.Symlink(outside, p.path(swapped)) == nil
		})
		p.append("a.ndjson", rows(10, 40))
		k.says("outside the root", 1)
		wantText(t, p.plan(1), "Output path outside the sandbox")
		k.kill()
		if leaked, err := os.ReadDir(outside); err != nil || len(leaked) > 0 {
			t.Errorf("swapping %s gave %v and %v", swapped, leaked, err)
		}
	}
}
