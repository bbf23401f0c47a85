package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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

// Contains reports whether the real path is dir or lies under it.
func Contains(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
