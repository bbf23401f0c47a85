package apply

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"kayak/internal/disk"
)

// fullDisk words a failure by its directory and its remedy. The file's own name
// is random, and would make each attempt look like news.
type fullDisk struct {
	cause error
	at    *fs.PathError
}

func (e fullDisk) Unwrap() error { return e.cause }

func (e fullDisk) Error() string {
	return fmt.Sprintf("%s: %v: free some room on that disk, and kayak carries on with nothing lost", filepath.Dir(e.at.Path), e.at.Err)
}

func explainFullDisk(err error) error {
	if at, ok := errors.AsType[*fs.PathError](err); ok && disk.IsFull(at) {
		return fullDisk{err, at}
	}
	return err
}
