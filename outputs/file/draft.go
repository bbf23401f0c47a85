package file

import (
	"context"
	"io"

	"kayak/internal/disk"
)

// draft is a work file that is being written, until ctx ends.
type draft struct {
	disk.Writer
	ctx context.Context
}

func (d *draft) Write(p []byte) (int, error) {
	if err := d.ctx.Err(); err != nil {
		return 0, err
	}
	return d.Writer.Write(p)
}

// Rewind empties the file.
func (d *draft) Rewind() error {
	if err := d.File.Truncate(0); err != nil {
		return err
	}
	_, err := d.File.Seek(0, io.SeekStart)
	return err
}
