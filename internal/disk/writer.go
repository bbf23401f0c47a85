package disk

import (
	"os"
	"sync/atomic"
)

// headStart is how much a Writer takes before it tells the disk to begin.
const headStart = 1 << 20

// Writer writes a file that is to be synced. It keeps the disk at work meanwhile,
// so that the sync waits for little.
type Writer struct {
	File    *os.File
	waiting int         // bytes that the disk has not been told of
	telling atomic.Bool // that can take long, so nobody waits for it
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if w.waiting += n; w.waiting >= headStart && w.telling.CompareAndSwap(false, true) {
		w.waiting = 0
		go func() {
			defer w.telling.Store(false)
			startSync(w.File)
		}()
	}
	return n, err
}
