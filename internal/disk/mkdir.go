package disk

import (
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"syscall"
)

// MkdirAll makes the directory name and its parents exist, durably. That one
// exists proves nothing: its maker may have been killed before the sync. So
// each is synced when this process first meets it.
func MkdirAll(in Dir, name string, perm fs.FileMode) error {
	parent := filepath.Dir(name)
	info, err := in.Stat(name)
	existed := err == nil
	if existed && (parent == name || durable.has(name, info)) {
		return nil
	}
	if parent != name {
		if err := MkdirAll(in, parent, perm); err != nil {
			return err
		}
	}
	if !existed {
		if err := in.Mkdir(name, perm); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		if info, err = in.Stat(name); err != nil {
			return err
		}
	}
	// A parent that cannot be read or synced at all is the system's, and has long been there.
	if err = SyncDir(in, parent); existed && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS)) {
		err = nil
	}
	durable.set(name, info, err == nil)
	return err
}

// durable holds directories whose entries this process has synced.
var durable = dirSet{dirs: map[dirKey]bool{}}

type dirSet struct {
	mu   sync.Mutex
	dirs map[dirKey]bool
}

type dirKey struct {
	name          string
	device, inode uint64
}

func keyOf(name string, info fs.FileInfo) dirKey {
	return dirKey{name, Device(info), info.Sys().(*syscall.Stat_t).Ino}
}

func (s *dirSet) has(name string, info fs.FileInfo) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dirs[keyOf(name, info)]
}

func (s *dirSet) set(name string, info fs.FileInfo, isDurable bool) {
	const most = 1 << 15 // forgetting one costs only another sync
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.dirs) >= most {
		clear(s.dirs)
	}
	s.dirs[keyOf(name, info)] = isDurable
}
