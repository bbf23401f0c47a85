package notify

import (
	"os"
	"path/filepath"
	"testing"

	"kayak/internal/testkit"
)

func setUp(t *testing.T) (*Hub, string) {
	h := New()
	t.Cleanup(h.Close)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	return h, dir
}

// await returns all changes up to one of path.
func await(t *testing.T, s *Subscription, path string) map[string]bool {
	t.Helper()
	seen := map[string]bool{}
	testkit.Eventually(t, "a notice of "+path, func() bool {
		for changed, moved := range s.Take().Paths {
			seen[changed] = seen[changed] || moved
		}
		_, ok := seen[path]
		return ok
	})
	return seen
}

func TestASubscriberHearsOnlyOfItsOwnPaths(t *testing.T) {
	h, dir := setUp(t)
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	testkit.WriteFile(t, a, "")
	one, all := h.Subscribe(), h.Subscribe()
	if !one.Watch(nil, a) || !all.Watch([]string{dir}) {
		t.Fatal("cannot watch")
	}
	testkit.AppendFile(t, b, "new")
	testkit.AppendFile(t, a, "more")
	if seen := await(t, one, a); len(seen) != 1 || seen[a] {
		t.Errorf("saw %v, want only a write to a", seen)
	}
	if seen := await(t, all, a); !seen[b] {
		t.Errorf("saw %v, want that b was made", seen)
	}
}

func TestAWatchLastsUntilItsLastSubscriberGoes(t *testing.T) {
	h, dir := setUp(t)
	first, second := h.Subscribe(), h.Subscribe()
	first.Watch([]string{dir})
	second.Watch([]string{dir})
	first.Close()
	testkit.WriteFile(t, filepath.Join(dir, "a"), "")
	await(t, second, filepath.Join(dir, "a"))
	if second.Close(); len(h.watcher.WatchList())+len(h.listeners)+len(h.uses) > 0 {
		t.Error("a watch is left")
	}
}

func TestAMissingOrReplacedDirectoryIsFollowed(t *testing.T) {
	h, dir := setUp(t)
	logs := filepath.Join(dir, "var", "logs")
	s := h.Subscribe()
	s.Watch([]string{logs})
	testkit.Must(t, os.MkdirAll(logs, 0o755))
	await(t, s, filepath.Dir(logs))

	s.Watch([]string{logs})
	testkit.Must(t, os.Rename(logs, logs+".old"))
	testkit.Eventually(t, "a notice that anything may have changed", func() bool { return s.Take().All })
	testkit.Must(t, os.Mkdir(logs, 0o755))
	s.Watch([]string{logs})
	testkit.WriteFile(t, filepath.Join(logs, "a"), "")
	await(t, s, filepath.Join(logs, "a"))
}
