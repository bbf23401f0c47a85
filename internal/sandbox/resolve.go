package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Resolve returns the absolute path, free of symbolic links, that path has or
// would have once created.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		wd, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// Joining would tidy "link/.." away before the link is followed.
		path = wd + "/" + path
	}
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return "", fmt.Errorf("resolve %s: %w", filepath.Clean(path), err)
		}
		return resolved, nil
	}
	parent, name := filepath.Split(strings.TrimRight(path, "/"))
	if parent, err = Resolve(parent); err != nil {
		return "", err
	}
	resolved = filepath.Join(parent, name)
	if target, err := os.Readlink(resolved); err == nil {
		if resolved, err = filepath.EvalSymlinks(resolved); err != nil {
			return "", fmt.Errorf("%s is a symbolic link to %s, which does not exist: create that, or remove the link", filepath.Join(parent, name), target)
		}
	}
	return resolved, nil
}

// Frozen returns a sandbox that looks at each path only once, for judging many
// outputs at one moment. Open always looks afresh.
func (s Sandbox) Frozen() Sandbox {
	s.resolved = new(sync.Map)
	return s
}

// Resolve is the function of that name, as s sees the disk.
func (s Sandbox) Resolve(path string) (string, error) {
	if s.resolved == nil {
		return Resolve(path)
	}
	if known, ok := s.resolved.Load(path); ok {
		return known.(string), nil
	}
	resolved, err := s.resolveFromParent(path)
	if err == nil {
		s.resolved.Store(path, resolved)
	}
	return resolved, err
}

// resolveFromParent takes one system call for a name that is no link.
func (s Sandbox) resolveFromParent(path string) (string, error) {
	if parent, name := filepath.Split(strings.TrimRight(path, "/")); name != "" && name != "." && name != ".." {
		if parent, err := s.Resolve(parent); err == nil {
			resolved := filepath.Join(parent, name)
			if info, err := os.Lstat(resolved); errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() ||
				err == nil && info.Mode().IsRegular() && !strings.HasSuffix(path, "/") {
				return resolved, nil
			}
		}
	}
	return Resolve(path)
}

// Contains reports whether the real path is dir or lies under it.
func Contains(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
