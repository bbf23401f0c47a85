package state

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"kayak/internal/disk"
)

// Lock creates the state directory if need be, private and ignored by git,
// and keeps other processes out of it until the result is closed or this
// process ends.
func (d Dir) Lock() (io.Closer, error) {
	if err := disk.MkdirAll(disk.Host{}, d.path(), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(d.path("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := d.claim(f); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (d Dir) claim(lock *os.File) error {
	switch err := tryLock(lock); {
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EACCES):
		pid, _ := d.Holder()
		return d.InUse(pid)
	case err != nil:
		return fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	// A fixed width overwrites the last holder's id without needing new room.
	if _, err := fmt.Fprintf(lock, "%010d", os.Getpid()); err != nil {
		return err
	}
	// The last holder's report would pass for this one's.
	if err := disk.IgnoreMissing(os.Remove(d.statusFile())); err != nil {
		return err
	}
	if _, err := os.Lstat(d.path(".gitignore")); err == nil {
		return nil
	}
	return disk.Replace(d.path(".gitignore"), []byte("*\n"))
}

// InUse is the error for a state directory that the process pid has locked.
func (d Dir) InUse(pid int) error {
	return fmt.Errorf("the state directory %s is locked by another kayak apply (process %d): stop that one, or give this one its own --state-dir", d, pid)
}

// Holder reports whether an apply holds the lock, without taking it.
func (d Dir) Holder() (pid int, running bool) {
	f, err := os.Open(d.path("lock"))
	if err != nil {
		return 0, false
	}
	defer f.Close()
	query := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(f.Fd(), queryLock, &query); err != nil || query.Type == unix.F_UNLCK {
		return 0, false
	}
	// The id is only for messages, and a new holder may not have written it yet.
	text, _ := io.ReadAll(f)
	pid, _ = strconv.Atoi(string(text))
	return pid, true
}
