package disk

import (
	"io/fs"
	"os"
	"syscall"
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
