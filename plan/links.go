package plan

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// mostLinks is how many dangling links are followed in one path.
const mostLinks = 8

// realPath follows symbolic links, even one to a file that is yet to be made.
func (p *planner) realPath(name string) string {
	resolved, err := p.Sandbox.Resolve(name)
	for links := 0; err != nil && links < mostLinks; links++ {
		if name, err = throughLink(name); err != nil {
			break
		}
		resolved, err = p.Sandbox.Resolve(name)
	}
	if err != nil {
		return p.wd.path(name) // the path's own check has failed
	}
	return resolved
}

// throughLink returns name with the last link on its way replaced by its target.
func throughLink(name string) (string, error) {
	for link := name; ; link = filepath.Dir(link) {
		target, err := os.Readlink(link)
		if err != nil && link == filepath.Dir(link) {
			return name, err
		} else if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(link) + "/" + target
		}
		rest, err := filepath.Rel(link, name)
		return strings.TrimSuffix(target+"/"+rest, "/."), err
	}
}

// linksBelow returns the symbolic links, dangling ones too, that a glob could
// pass through or end at below the directory base.
func (p *planner) linksBelow(base, glob string) (links []string) {
	first, rest, more := strings.Cut(glob, "/")
	// Neither of these can be taken an element at a time, so all below counts.
	anyDepth := strings.Contains(first, "**") || strings.Count(first, "{") != strings.Count(first, "}")
	if anyDepth {
		rest, more = "**", true
	}
	for _, entry := range p.ways(base) {
		path := filepath.Join(base, entry.Name())
		if !anyDepth && !doublestar.MatchUnvalidated(first, entry.Name()) {
			continue
		}
		if !entry.IsDir() {
			links = append(links, path)
		}
		// Under **, a link may lead in a circle.
		if more && (entry.IsDir() || !anyDepth) {
			links = append(links, p.linksBelow(path, rest)...)
		}
	}
	return links
}

// ways returns the directories and links in dir.
func (p *planner) ways(dir string) []fs.DirEntry {
	return p.listings.get(dir, func() []fs.DirEntry {
		entries, _ := os.ReadDir(dir) // the input's own check reports a failure
		return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Type()&(fs.ModeDir|fs.ModeSymlink) == 0 })
	})
}
