package disk

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// SyncData makes f's bytes and length durable. Unlike f.Sync, it does not wait
// for the file system's journal merely to record a new modification time.
// Nothing may close f meanwhile.
func SyncData(f *os.File) error {
	if err := syscall.Fdatasync(int(f.Fd())); err != nil {
		return &fs.PathError{Op: "sync", Path: f.Name(), Err: err}
	}
	return nil
}

// startSync has the disk begin on what f holds, so that a later sync waits for
// less. It promises nothing, and leaves any failure for that sync to report.
// f may be closed meanwhile.
func startSync(f *os.File) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
	}
}
