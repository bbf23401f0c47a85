package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/inputs/file"
	"kayak/schema"
)

// reader is a file input, and one of the ways in which it reaches the disk.
type reader struct {
	pipeline *schema.Pipeline
	input    *schema.FileInput // with an absolute path
	// via is a directory or file as the glob spells it. It may be a link.
	via string
	// deep is set if the glob may match more than one level below via.
	deep bool
}

// readers finds the inputs that would read a file, without asking each of them.
type readers struct {
	// byPath has the real paths at which globs enter the disk: the part before
	// the first wildcard, and each link past that.
	byPath map[string][]reader
	// byName narrows those of a path to the ones that could match a file's name.
	byName map[[2]string][]reader
}

func (p *planner) readers() readers {
	rs := readers{map[string][]reader{}, map[[2]string][]reader{}}
	for _, pl := range p.cfg.Pipelines {
		for _, declared := range fileInputs(pl) {
			in := *declared
			in.Path = p.wd.glob(declared.Path)
			add := func(via string, deep bool) {
				at := p.realPath(via)
				rs.byPath[at] = append(rs.byPath[at], reader{pl, &in, via, deep})
			}
			base, rest := doublestar.SplitPattern(declared.Path)
			base = p.wd.path(base)
			if !strings.ContainsAny(rest, `*?[{\`) {
				add(filepath.Join(base, rest), false)
				continue
			}
			add(base, strings.Contains(rest, "/") || strings.Contains(rest, "**"))
			if _, surveyed := p.found[declared]; surveyed {
				for _, link := range p.linksBelow(base, rest) {
					add(link, true)
				}
			}
		}
	}
	return rs
}

// feeds returns a feed for each input that would read one of a pipeline's
// files, which are real paths. If one is its own, the rest do not matter.
func (rs readers) feeds(from *schema.Pipeline, what string, files []string) (feeds []feed) {
	fed := map[*schema.FileInput]bool{}
	for _, own := range []bool{true, false} {
		for _, name := range files {
			for at, depth := name, 0; at != ""; at, depth = above(at), depth+1 {
				for _, r := range rs.candidates(at, name) {
					if own != (r.pipeline == from) || fed[r.input] || depth > 1 && !r.deep ||
						!file.Matches(r.input, filepath.Join(r.via, name[len(at):])) {
						continue
					}
					if feeds = append(feeds, feed{r, from, what}); own {
						return feeds
					}
					fed[r.input] = true
				}
			}
		}
	}
	return feeds
}

// candidates returns the readers at a path that may match the file name there.
func (rs readers) candidates(at, name string) []reader {
	all := rs.byPath[at]
	// A link to the file itself may have any name.
	if len(all) == 0 || at == name {
		return all
	}
	key := [2]string{at, filepath.Base(name)}
	if _, known := rs.byName[key]; !known {
		rs.byName[key] = slices.DeleteFunc(slices.Clone(all), func(r reader) bool {
			// Braces may span the last slash.
			return !strings.Contains(r.input.Path, "{") && !doublestar.MatchUnvalidated(filepath.Base(r.input.Path), key[1])
		})
	}
	return rs.byName[key]
}

// above returns the directory of an absolute path, or nothing for the root.
func above(path string) string {
	if path == "/" {
		return ""
	}
	return path[:max(1, strings.LastIndexByte(path, '/'))]
}
