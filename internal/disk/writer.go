package disk

import (
	"os"
	"sync/atomic"
)

// headStart is how much a Writer takes before it tells the disk to begin. A file
// that is synced more often is left alone, since that would only delay its syncs.
const headStart = 4 << 20

// Writer writes a file that is to be synced. It keeps the disk at work meanwhile,
// so that the sync waits for little.
type Writer struct {
	File    *os.File
	waiting atomic.Int64 // bytes that the disk has not been told of
	telling atomic.Bool  // that can take long, so nobody waits for it
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if w.waiting.Add(int64(n)) >= headStart && w.telling.CompareAndSwap(false, true) {
		w.waiting.Store(0)
		go func() {
			defer w.telling.Store(false)
			startSync(w.File)
		}()
	}
	return n, err
}

// Sync makes what has been written durable. It may run beside Write.
func (w *Writer) Sync() error {
	w.waiting.Store(0)
	return SyncData(w.File)
}
