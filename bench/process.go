package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// program is something that the benchmark runs.
type program struct{ name, command, versionFlag string }

var (
	kayak     = program{"kayak", "", "--version"}
	duckDB    = program{"DuckDB", "duckdb", "--version"}
	fluentBit = program{"Fluent Bit", "fluent-bit", "--version"}
	openTofu  = program{"OpenTofu", "tofu", "version"}
	minIO     = program{"MinIO", "minio", "--version"}
	dd        = program{name: "dd, copying and syncing", command: "dd"}
	wrk       = program{"wrk", "wrk", "--version"}
)

// usage is what a process cost.
type usage struct {
	cpu  time.Duration
	peak int64 // resident bytes
}

// process is a running program. The end of its trial kills it.
type process struct {
	cmd   *exec.Cmd
	began time.Time
	done  chan struct{}

	// These are set before done is closed.
	usage
	took   time.Duration
	output bytes.Buffer
	err    error
}

// start runs p in the trial's directory, with none of the user's settings or credentials.
func (t *trial) start(p program, args ...string) (*process, error) {
	r := &process{cmd: exec.CommandContext(t.ctx, t.find(p), args...), done: make(chan struct{})}
	r.cmd.Dir, r.cmd.Stdin, r.cmd.Stdout, r.cmd.Stderr = t.dir, t.stdin, &r.output, &r.output
	r.cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.dir, "AWS_EC2_METADATA_DISABLED=true", "MINIO_UPDATE=off", "MINIO_BROWSER=off",
		"AWS_ACCESS_KEY_ID=" + storeKey, "AWS_SECRET_ACCESS_KEY=" + storeSecret,
		"MINIO_ROOT_USER=" + storeKey, "MINIO_ROOT_PASSWORD=" + storeSecret, "KAYAK_KAFKA_JAVA_OPTIONS=-Xmx1g",
	}
	r.began = time.Now()
	if err := r.cmd.Start(); err != nil {
		return nil, err
	}
	t.started = append(t.started, r)
	go r.watch()
	return r, nil
}

// finish runs p to its end.
func (t *trial) finish(p program, args ...string) (*process, error) {
	r, err := t.start(p, args...)
	if err != nil {
		return nil, err
	}
	return r, r.wait()
}

// watch waits for the process. The peak that Linux reports at the end is at
// least that of the parent, so a lower one is known only by looking meanwhile.
func (p *process) watch() {
	defer close(p.done)
	exited := make(chan error)
	go func() { exited <- p.cmd.Wait() }()
	for pause := time.Millisecond; ; pause = min(pause+pause/4, 100*time.Millisecond) {
		select {
		case <-time.After(pause):
			p.peak = max(p.peak, peakMemory(p.cmd.Process.Pid))
		case p.err = <-exited:
			p.took = time.Since(p.began)
			state := p.cmd.ProcessState
			p.cpu = state.UserTime() + state.SystemTime()
			if peak := state.SysUsage().(*syscall.Rusage).Maxrss << 10; peak > peakMemory(os.Getpid()) {
				p.peak = peak
			}
			return
		}
	}
}

func (p *process) wait() error {
	<-p.done
	if p.err != nil {
		return p.failure(p.err.Error())
	}
	return nil
}

// failure describes a process that has ended, with its last words.
func (p *process) failure(what string) error {
	said := p.output.Bytes()
	return fmt.Errorf("%s: %s\n%s", filepath.Base(p.cmd.Path), what, said[max(0, len(said)-2000):])
}

// stop ends a server as an operator would.
func (p *process) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // if it has ended, wait says how
	return p.wait()
}

// await asks ready at that pace, for as long as the process runs.
func (p *process) await(what string, pace time.Duration, ready func() bool) error {
	for !ready() {
		select {
		case <-p.done:
			return p.failure("ended during the wait for " + what)
		case <-time.After(pace):
		}
	}
	return nil
}
