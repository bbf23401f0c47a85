// Package notify shares one file system watcher among all that wait for
// changes, since a user may have only a few. A notice is a hint to look: some
// file systems give none, so every subscriber polls as well.
package notify

import (
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"
)

// Hub is the watcher. It is safe for concurrent use.
type Hub struct {
	watcher *fsnotify.Watcher // nil if the system has none to spare
	relay   sync.WaitGroup

	watchMu sync.Mutex     // taken before mu, and never by the relay
	uses    map[string]int // of each watched directory

	mu        sync.Mutex
	listeners map[topic]map[*Subscription]struct{}
}

// topic is an entry of a real directory or, with no name, all of them.
type topic struct{ dir, name string }

// New starts a hub. If the system refuses, every Watch reports false.
func New() *Hub {
	h := &Hub{uses: map[string]int{}, listeners: map[topic]map[*Subscription]struct{}{}}
	if watcher, err := fsnotify.NewWatcher(); err == nil {
		h.watcher = watcher
		h.relay.Go(h.run)
	}
	return h
}

// Close ends all notices.
func (h *Hub) Close() {
	if h.watcher != nil {
		h.watcher.Close()
		h.relay.Wait()
	}
}

func (h *Hub) run() {
	for {
		select {
		case event, ok := <-h.watcher.Events:
			if !ok {
				return
			}
			h.deliver(event)
		case _, ok := <-h.watcher.Errors:
			if !ok {
				return
			}
			h.overflow()
		}
	}
}

func (h *Hub) deliver(event fsnotify.Event) {
	path := filepath.Clean(event.Name)
	dir, name := filepath.Dir(path), filepath.Base(path)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range [...]topic{{dir, name}, {dir, ""}} {
		for s := range h.listeners[t] {
			s.note(path, event.Op != fsnotify.Write)
		}
	}
	if event.Has(fsnotify.Remove | fsnotify.Rename) {
		for s := range h.listeners[topic{path, self}] {
			s.noteAll()
		}
	}
}

// self names the topic of a watched directory's own removal.
const self = "."

func (h *Hub) overflow() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, listeners := range h.listeners {
		for s := range listeners {
			s.noteAll()
		}
	}
}

// locate returns the topic for name in dir. If dir is missing, that is the
// entry whose creation would be the next step towards it.
func locate(dir, name string) (topic, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if parent := filepath.Dir(dir); parent != dir && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return locate(parent, filepath.Base(dir))
	}
	return topic{resolved, name}, err
}
