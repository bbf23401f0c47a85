package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"kayak/internal/testkit"
)

// withHandles makes cmd run under a limit on open files.
func (p *project) withHandles(limit int, cmd *exec.Cmd) *exec.Cmd {
	cmd.Path = testkit.Program(p.t, "sh")
	cmd.Args = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, limit), "sh"}, cmd.Args...)
	return cmd
}

// wantMemoryUnder fails if the running process has ever held more. It can tell
// only on Linux, and without the race detector.
func (k *process) wantMemoryUnder(mib int) {
	k.t.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", k.cmd.Process.Pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	if _, err := fmt.Sscan(line, &kib); err == nil && kib>>10 > mib && !racing() {
		k.t.Fatalf("kayak took %d MiB, want at most %d", kib>>10, mib)
	}
}

// within waits for the process to end, and fails once it holds more memory.
func (k *process) within(mib int) *process {
	k.t.Helper()
	for ; !k.ended(); time.Sleep(2 * time.Millisecond) {
		k.wantMemoryUnder(mib)
	}
	return k
}
