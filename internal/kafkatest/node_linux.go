package kafkatest

import (
	"os/exec"
	"syscall"
)

// dieWithThread has cmd killed when the thread that starts it ends. A test
// binary that times out runs no cleanups, and would leave Kafka running.
func dieWithThread(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
