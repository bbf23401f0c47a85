//go:build !linux

package state

import (
	"os"

	"golang.org/x/sys/unix"
)

// On macOS and the BSDs, a query for record locks sees a flock too.
const queryLock = unix.F_GETLK

func tryLock(f *os.File) error {
	return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
}
