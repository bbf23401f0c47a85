//go:build !linux

package kafkatest

import "os/exec"

// dieWithThread does nothing: only Linux offers it.
func dieWithThread(*exec.Cmd) {}
