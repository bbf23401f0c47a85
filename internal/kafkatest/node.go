package kafkatest

import (
	"bytes"
	"os/exec"
	"runtime"
	"testing"

	"kayak/internal/testkit"
)

// node is the process of a real cluster.
type node struct {
	command []string

	cmd    *exec.Cmd // nil unless started and not yet killed
	exited chan struct{}
	output bytes.Buffer
}

func (n *node) start(t testing.TB) {
	t.Helper()
	if n.cmd != nil {
		t.Fatal("Kafka is running already")
	}
	cmd := exec.Command(n.command[0], n.command[1:]...)
	cmd.Stdout, cmd.Stderr = &n.output, &n.output
	dieWithThread(cmd)
	started, exited := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // keeps the thread alive for as long as the process
		defer runtime.UnlockOSThread()
		defer close(exited)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	testkit.Must(t, <-started)
	n.cmd, n.exited = cmd, exited
}

func (n *node) mustRun(t testing.TB) {
	t.Helper()
	select {
	case <-n.exited:
		t.Fatalf("Kafka exited: %s", &n.output)
	default:
	}
}

func (n *node) kill() {
	if n.cmd != nil {
		_ = n.cmd.Process.Kill()
		<-n.exited
		n.cmd = nil
	}
}
