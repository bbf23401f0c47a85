package file

import (
	"context"
	"fmt"
	"os"

	"kayak/internal/disk"
)

// draft is a work file that is being appended to, until ctx ends.
type draft struct {
	disk.Writer
	ctx  context.Context
	size int64
}

func (d *draft) Write(p []byte) (int, error) {
	if err := d.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := d.Writer.Write(p)
	d.size += int64(n)
	return n, err
}

// Rewind empties the file.
func (d *draft) Rewind() error {
	d.size = 0
	return d.File.Truncate(0)
}

// check fails unless the file is still at path, with the length that was written.
// Writing may take as long as the rows do to arrive.
func (d *draft) check(path string) error {
	ours, err := d.File.Stat()
	if err != nil {
		return err
	}
	found, err := os.Lstat(path)
	if err == nil && (!os.SameFile(ours, found) || ours.Size() != d.size) {
		return fmt.Errorf("%s was changed while it was being written", path)
	}
	return err
}
