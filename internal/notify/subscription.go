package notify

import (
	"path/filepath"

	"kayak/internal/wake"
)

// maxChanges bounds what a subscription remembers for a subscriber that is busy.
const maxChanges = 10_000

// Subscription gathers the changes that one subscriber waits for.
type Subscription struct {
	hub     *Hub
	wake    wake.Signal
	topics  map[topic]struct{} // guarded by hub.watchMu
	changes Changes            // guarded by hub.mu
}

// Changes is what has happened since the last Take.
type Changes struct {
	// Paths holds the entries that changed, by the real path of their
	// directory. The value is false for one that was only written to.
	Paths map[string]bool
	// All is set if anything may have changed.
	All bool
}

// Subscribe returns a subscription that watches nothing yet.
func (h *Hub) Subscribe() *Subscription {
	return &Subscription{hub: h, wake: wake.New()}
}

// Wake receives a value after one or more changes.
func (s *Subscription) Wake() <-chan struct{} { return s.wake }

// Take returns the changes so far, and forgets them.
func (s *Subscription) Take() Changes {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	changes := s.changes
	s.changes = Changes{}
	return changes
}

// Close stops watching.
func (s *Subscription) Close() { s.Watch(nil) }

// Watch replaces what s watches with all entries of dirs, and the single
// entries at paths. None need exist; call it again after a change, so that it
// follows directories that were made or replaced. It reports false if some
// cannot be watched, and then the subscriber should poll more often.
func (s *Subscription) Watch(dirs []string, paths ...string) bool {
	topics, ok := map[topic]struct{}{}, true
	located := map[string]topic{}
	add := func(dir, name string) {
		t, known := located[dir]
		if !known {
			abs, err := filepath.Abs(dir)
			if err == nil {
				t, err = locate(abs, "")
			}
			if err != nil {
				ok = false
				return
			}
			located[dir] = t
		}
		if t.name == "" {
			t.name = name
		}
		topics[t], topics[topic{t.dir, self}] = struct{}{}, struct{}{}
	}
	for _, dir := range dirs {
		add(dir, "")
	}
	for _, path := range paths {
		add(filepath.Dir(path), filepath.Base(path))
	}
	return s.hub.watcher != nil && s.replace(topics) && ok
}

func (s *Subscription) replace(topics map[topic]struct{}) bool {
	h, ok := s.hub, true
	h.watchMu.Lock()
	defer h.watchMu.Unlock()
	s.listen(topics)
	for t := range topics {
		if t.name == self {
			h.uses[t.dir]++
			// Adding again is what moves a watch to a directory that was replaced.
			ok = h.watcher.Add(t.dir) == nil && ok
		}
	}
	for t := range s.topics {
		if t.name != self {
			continue
		}
		if h.uses[t.dir]--; h.uses[t.dir] == 0 {
			delete(h.uses, t.dir)
			_ = h.watcher.Remove(t.dir) // fails if the watch went with its directory
		}
	}
	s.topics = topics
	return ok
}

func (s *Subscription) listen(topics map[topic]struct{}) {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	for t := range s.topics {
		if delete(h.listeners[t], s); len(h.listeners[t]) == 0 {
			delete(h.listeners, t)
		}
	}
	for t := range topics {
		if h.listeners[t] == nil {
			h.listeners[t] = map[*Subscription]struct{}{}
		}
		h.listeners[t][s] = struct{}{}
	}
}

func (s *Subscription) note(path string, moved bool) {
	if s.changes.All || len(s.changes.Paths) >= maxChanges {
		s.noteAll()
		return
	}
	if s.changes.Paths == nil {
		s.changes.Paths = map[string]bool{}
	}
	s.changes.Paths[path] = moved || s.changes.Paths[path]
	s.wake.Send()
}

func (s *Subscription) noteAll() {
	s.changes = Changes{All: true}
	s.wake.Send()
}
