// Package e2e tests the built binary as its users run it.
package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"kayak/apply/status"
	"kayak/internal/testkit"
)

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "kayak-e2e"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// racing reports whether the tests were built with the race detector.
func racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// binary builds kayak, with the race detector if the tests have it.
var binary = sync.OnceValues(func() (string, error) {
	// Looking at the source makes go test forget its cached results when that changes.
	err := filepath.WalkDir("..", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err == nil && d.IsDir() && path != ".." && strings.HasPrefix(d.Name(), "."):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go"):
			_, err = os.Stat(path)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	path := filepath.Join(binDir, "kayak")
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", racing()), "-o", path, "../cmd/kayak").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// project is a working directory for kayak, with its declarations in conf,
// its data in data and its state in .kayak.
type project struct {
	t   *testing.T
	dir string
	env []string // added to kayak's environment
}

// localConnection is declared in every project.
const localConnection = `connection "file" "local" { root = "data" }`

func newProject(t *testing.T, declarations string) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir()}
	p.write("conf/local.hcl", localConnection+"\n")
	p.declare(declarations)
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) {
	p.t.Helper()
	testkit.WriteFile(p.t, p.path(name), content)
}

func (p *project) append(name, content string) {
	p.t.Helper()
	testkit.AppendFile(p.t, p.path(name), content)
}

// declare replaces conf/main.hcl in one step.
func (p *project) declare(declarations string) {
	p.t.Helper()
	p.write("conf/.main.hcl.new", declarations)
	testkit.Must(p.t, os.Rename(p.path("conf/.main.hcl.new"), p.path("conf/main.hcl")))
}

// process is a run of kayak. It is killed when the test ends.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output lockedBuffer // stdout and stderr
	done   chan struct{}
}

// command returns kayak with those arguments, not yet started.
func (p *project) command(args ...string) *exec.Cmd {
	p.t.Helper()
	path, err := binary()
	testkit.Must(p.t, err)
	cmd := exec.Command(path, args...)
	cmd.Dir = p.dir
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "AWS_EC2_METADATA_DISABLED=true", "GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}, p.env...)
	return cmd
}

func (p *project) launch(cmd *exec.Cmd) *process {
	p.t.Helper()
	return p.launchWith(cmd, func(*process) error { return cmd.Start() })
}

func (p *project) launchWith(cmd *exec.Cmd, start func(*process) error) *process {
	p.t.Helper()
	k := &process{t: p.t, cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &k.output, &k.output
	testkit.Must(p.t, start(k))
	go func() {
		defer close(k.done)
		_ = cmd.Wait() // the exit code is read from ProcessState
	}()
	p.t.Cleanup(func() {
		k.kill()
		if out := k.output.String(); strings.Contains(out, "DATA RACE") || strings.Contains(out, "panic:") {
			p.t.Error("kayak crashed")
		}
		if p.t.Failed() {
			p.t.Logf("kayak %s:\n%s", strings.Join(cmd.Args[1:], " "), k.output.String())
		}
	})
	return k
}

// start runs kayak with those arguments in the background.
func (p *project) start(args ...string) *process {
	p.t.Helper()
	return p.launch(p.command(args...))
}

// apply starts kayak apply on the project.
func (p *project) apply(flags ...string) *process {
	p.t.Helper()
	return p.start(append([]string{"apply", "conf", "--data-dir", "data"}, flags...)...)
}

// once runs kayak apply --once, which must succeed, and returns its output.
func (p *project) once() string {
	p.t.Helper()
	return p.apply("--once").exits(0)
}

func (p *project) status() (report status.Report) {
	p.t.Helper()
	out, err := p.command("status", "--json").Output()
	testkit.Must(p.t, err)
	testkit.Must(p.t, json.Unmarshal(out, &report))
	return report
}

// awaitStatus waits until the status of a pipeline is as wanted, and returns it.
func (p *project) awaitStatus(name, what string, wanted func(status.Pipeline) bool) (found status.Pipeline) {
	p.t.Helper()
	testkit.Eventually(p.t, what, func() bool {
		return slices.ContainsFunc(p.status().Pipelines, func(s status.Pipeline) bool {
			found = s
			return s.Name == name && wanted(s)
		})
	})
	return found
}

// awaitRead waits until a checkpoint of the pipeline has that many rows.
func (p *project) awaitRead(name string, rows int) {
	p.t.Helper()
	p.awaitStatus(name, fmt.Sprintf("%d rows in a checkpoint", rows), func(s status.Pipeline) bool { return s.RowsIn >= int64(rows) })
}

func (k *process) signal(s syscall.Signal) {
	k.t.Helper()
	testkit.Must(k.t, k.cmd.Process.Signal(s))
}

// kill is kill -9.
func (k *process) kill() {
	_ = k.cmd.Process.Kill() // it may have ended already
	<-k.done
}

func (k *process) ended() bool {
	select {
	case <-k.done:
		return true
	default:
		return false
	}
}

// exits waits for the process to end with that code, and returns its output.
func (k *process) exits(code int) string {
	k.t.Helper()
	testkit.Eventually(k.t, "kayak to exit", k.ended)
	if got := k.cmd.ProcessState.ExitCode(); got != code {
		k.t.Fatalf("kayak exited with %d, want %d", got, code)
	}
	return k.output.String()
}

// stop sends SIGTERM, and expects a clean exit.
func (k *process) stop() string {
	k.t.Helper()
	k.signal(syscall.SIGTERM)
	return k.exits(0)
}

// says waits until the process has printed text that many times.
func (k *process) says(text string, times int) {
	k.t.Helper()
	testkit.Eventually(k.t, fmt.Sprintf("kayak to say %q %d times", text, times), func() bool {
		return k.count(text) >= times
	})
}

func (k *process) count(text string) int { return strings.Count(k.output.String(), text) }

// planned waits until apply has read the declarations, and heeds signals.
func (k *process) planned() {
	k.t.Helper()
	testkit.Eventually(k.t, "a plan", func() bool { return k.count("Plan:")+k.count("No changes.") > 0 })
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
