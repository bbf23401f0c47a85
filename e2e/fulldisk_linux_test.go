package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"kayak/internal/disk"
	"kayak/internal/testkit"
)

// smallDisk mounts a file system of 4 MiB at dir in the project.
func (p *project) smallDisk(dir string) {
	p.t.Helper()
	testkit.Must(p.t, os.MkdirAll(p.path(dir), 0o700))
	if err := syscall.Mount("tmpfs", p.path(dir), "tmpfs", 0, "size=4m,mode=0700"); err != nil {
		p.t.Skipf("a full disk needs the right to mount one: %v", err)
	}
	p.t.Cleanup(func() { testkit.Must(p.t, syscall.Unmount(p.path(dir), syscall.MNT_DETACH)) })
}

func TestAFullDiskIsWaitedOut(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ mount, stateDir string }{
		"data":  {"data", ".kayak"},
		"state": {".kayak", ".kayak"},
		"both":  {"data", "data/state"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			some := rotate("max_rows", 4000)
			p := newProject(t, tail("a", toDisk("live", some), toDisk("staged", some, `format = "json_array"`), toFixed("rolling_file", "log", "a.log")))
			p.smallDisk(c.mount)
			p.write("a.ndjson", rows(0, 100))
			k := p.apply("--state-dir", c.stateDir)
			p.awaitRows("data/live", 100)

			filler := p.path(c.mount + "/filler")
			if err := os.WriteFile(filler, []byte(strings.Repeat("x", 4<<20)), 0o600); !disk.IsFull(err) {
				t.Fatalf("filling the disk: %v", err)
			}
			p.append("a.ndjson", rows(100, 10_000))
			k.says("no space left on device: free some room", 1)
			testkit.Must(t, os.Remove(filler))
			testkit.Eventually(t, "the rows to be read", func() bool {
				out, _ := p.command("status", "--json", "--state-dir", c.stateDir).Output()
				return strings.Contains(string(out), `"rows_in": 10000`)
			})
			k.stop()
			wantRows(t, p.parts("data/live").joined(), rows(0, 10_000))
			wantRows(t, unwrap(t, p.parts("data/staged")).joined(), rows(0, 10_000))
			wantRows(t, p.parts("data/log").joined(), rows(0, 10_000))
			p.wantNoWorkFiles()
		})
	}
}
