package file

import (
	"io"
	"os"

	"kayak/internal/disk"
)

// flushBytes is how much is written before the disk is told to begin on it.
const flushBytes = 4 << 20

// draft is a work file that is being written.
type draft struct {
	file    *os.File
	waiting int // bytes that the disk has not been told of
}

func (d *draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	if d.waiting += n; d.waiting >= flushBytes {
		disk.StartSync(d.file)
		d.waiting = 0
	}
	return n, err
}

// Rewind empties the file.
func (d *draft) Rewind() error {
	if err := d.file.Truncate(0); err != nil {
		return err
	}
	_, err := d.file.Seek(0, io.SeekStart)
	return err
}
