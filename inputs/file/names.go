package file

import (
	"cmp"
	"iter"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// As in app.log.1, app.log-20261201.gz and app.log.2026-12-01_14.
	rotationSuffix = regexp.MustCompile(`^[._-]\d[\d._T-]*$`)
	// As in app.1.log and app-2026-12-01.log, but not in worker-2.log.
	rotationInfix = regexp.MustCompile(`^(\.\d+|[._-]\d{4}[\d._T-]{4,})$`)
)

const separators = "._-~"

func trimCompression(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, ".gz"), ".zst")
}

func stem(path string) string {
	if ext := filepath.Ext(path); ext != filepath.Base(path) {
		return strings.TrimSuffix(path, ext)
	}
	return path
}

// family returns path without what rotation and compression add at its end.
func family(path string) string {
	path = trimCompression(path)
	kept := len(strings.TrimRight(path, "0123456789._T-"))
	for ; kept < len(path); kept++ {
		if rotationSuffix.MatchString(path[kept:]) {
			break
		}
	}
	return path[:kept]
}

// isGeneration reports whether rotation may have given the file at original
// the name that path has.
func isGeneration(path, original string) bool {
	name, original := trimCompression(filepath.Base(path)), filepath.Base(original)
	if suffix, ok := strings.CutPrefix(name, original); ok {
		return rotationSuffix.MatchString(suffix)
	}
	infix, ok := strings.CutPrefix(stem(name), stem(original))
	return ok && filepath.Ext(name) == filepath.Ext(original) && rotationInfix.MatchString(infix)
}

// stems yields those of the files that the one at path may be a copy of: in
// its directory or the one above, with a name that its own extends.
func stems(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		dir, name := filepath.Dir(path), filepath.Base(path)
		for i := 1; i <= len(name); i++ {
			if i < len(name) && strings.IndexByte(separators, name[i]) < 0 {
				continue
			}
			if !yield(filepath.Join(dir, name[:i])) || !yield(filepath.Join(dir, "..", name[:i])) {
				return
			}
		}
	}
}

// olderFirst orders files by name, and the generations of one log by age.
func olderFirst(a, b *entry) int {
	if order := cmp.Compare(a.family, b.family); order != 0 {
		return order
	}
	if aLive, bLive := a.Origin == a.family && !a.Rotated, b.Origin == b.family && !b.Rotated; aLive != bLive {
		if aLive {
			return 1
		}
		return -1
	}
	x, y := trimCompression(a.Path), trimCompression(b.Path)
	return cmp.Or(cmp.Compare(a.Modified, b.Modified), cmp.Compare(len(y), len(x)), cmp.Compare(y, x))
}

// extends reports whether the file at path may, by its name, be a copy of the
// one at original.
func extends(path, original string) bool {
	for s := range stems(path) {
		if s == stem(original) {
			return true
		}
	}
	return false
}
