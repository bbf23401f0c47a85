package file

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/inputs/decode"
	"kayak/internal/disk"
	"kayak/internal/sandbox"
	"kayak/schema"
)

// glob is one input block.
type glob struct {
	*schema.FileInput
	pattern
	exclude []pattern
	decoder *decode.Decoder // once the tail runs
}

// pattern is a glob split after its fixed part.
type pattern struct {
	base string // absolute
	rest string
}

func newGlob(in *schema.FileInput) *glob {
	g := &glob{FileInput: in, pattern: newPattern(in.Path)}
	for _, text := range in.Exclude {
		if !strings.Contains(text, "/") {
			text = "**/" + text
		}
		g.exclude = append(g.exclude, newPattern(text))
		if !filepath.IsAbs(text) {
			g.exclude = append(g.exclude, pattern{g.base, text})
		}
		if strings.HasPrefix(text, "**/") {
			g.exclude = append(g.exclude, pattern{"/", text})
		}
	}
	return g
}

func newPattern(text string) pattern {
	base, rest := doublestar.SplitPattern(text)
	return pattern{absolute(base), rest}
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func (p pattern) String() string { return filepath.Join(p.base, p.rest) }

func (p pattern) isLiteral() bool { return !strings.ContainsAny(p.rest, "*?[{") }

func (p pattern) match(path string) bool {
	rel, err := filepath.Rel(p.base, path)
	return err == nil && filepath.IsLocal(rel) && (rel == p.rest || doublestar.MatchUnvalidated(p.rest, rel))
}

// covers reports whether g takes an absolute path, by its spelling alone.
func (g *glob) covers(path string) bool { return g.match(path) && !g.excludes(path) }

func (g *glob) excludes(path string) bool {
	return strings.HasPrefix(filepath.Base(path), disk.WorkPrefix) ||
		slices.ContainsFunc(g.exclude, func(p pattern) bool { return p.match(path) })
}

// Matches reports whether in would read a file at path, which need not exist.
func Matches(in *schema.FileInput, path string) bool {
	g := newGlob(in)
	if g.covers(absolute(path)) {
		return true
	}
	path = resolve(path)
	if g.isLiteral() && resolve(g.String()) == path {
		return !g.excludes(g.String())
	}
	rel, err := filepath.Rel(resolve(g.base), path)
	return err == nil && filepath.IsLocal(rel) && g.covers(filepath.Join(g.base, rel))
}

// resolve returns path free of symbolic links, as far as they can be followed.
func resolve(path string) string {
	if resolved, err := sandbox.Resolve(path); err == nil {
		return resolved
	}
	return absolute(path)
}
