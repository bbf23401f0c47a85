package state

import (
	"os"

	"golang.org/x/sys/unix"
)

// Linux cannot be asked about a flock, so this is an open file description lock.
const queryLock = unix.F_OFD_GETLK

func tryLock(f *os.File) error {
	return unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
}
