package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/inputs/file"
	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/outputs/format"
	"kayak/outputs/part"
	"kayak/schema"
)

// reader is a file input, and one of the ways in which it reaches the disk.
type reader struct {
	pipeline *schema.Pipeline
	input    *schema.FileInput // with an absolute path
	declared *schema.FileInput
	// via is a directory or file as the glob spells it. It may be a link.
	via string
	// deep is set if the glob may match more than one level below via.
	deep bool
}

// feed says that an input reads what a pipeline writes.
type feed struct {
	reader
	from *schema.Pipeline
	what string // the output's address, and a file of it that matches
}

// refuseLoops refuses each way by which a row could come back to a pipeline
// that has written it.
func (p *planner) refuseLoops(places []*place) {
	readers := p.readers()
	feeds := map[*schema.Pipeline][]feed{}
	connect := func(from *schema.Pipeline, what string, files ...string) {
		for _, name := range files {
			for _, r := range readersOf(name, readers) {
				if !slices.ContainsFunc(feeds[from], func(f feed) bool { return f.declared == r.declared }) {
					feeds[from] = append(feeds[from], feed{r, from, what})
				}
			}
		}
	}
	existing := p.existingParts()
	for _, pl := range places {
		if pl.bucket == "" {
			connect(pl.pipeline, fmt.Sprintf("what %s writes to %s", pl.address(), pl), append(futureFiles(pl), existing[pl.path]...)...)
		}
	}
	stateDir := p.realPath(string(p.State))
	for at := range readers {
		// A glob reaches into the state directory only by naming it.
		if !sandbox.Contains(stateDir, at) {
			delete(readers, at)
		}
	}
	if len(readers) > 0 {
		for _, pl := range p.cfg.Pipelines {
			connect(pl, "the rejects of "+pl.Address(), futureParts(state.Dir(stateDir).Rejects(pl.Name), ".ndjson")...)
		}
	}
	p.refuseCycles(feeds)
}

// readers indexes the file inputs by the real paths at which their globs enter
// the disk: the part before the first wildcard, and each link past that.
func (p *planner) readers() map[string][]reader {
	readers := map[string][]reader{}
	for _, pl := range p.cfg.Pipelines {
		for _, declared := range fileInputs(pl) {
			in := *declared
			base, rest := doublestar.SplitPattern(in.Path)
			base = p.wd.path(base)
			in.Path = p.wd.glob(in.Path)
			add := func(via string, deep bool) {
				at := p.realPath(via)
				readers[at] = append(readers[at], reader{pl, &in, declared, via, deep})
			}
			if !strings.ContainsAny(rest, `*?[{\`) {
				add(filepath.Join(base, rest), false)
				continue
			}
			deep := strings.Contains(rest, "/") || strings.Contains(rest, "**")
			add(base, deep)
			if _, surveyed := p.found[declared]; surveyed {
				for _, link := range p.linksBelow(base, rest) {
					add(link, true)
				}
			}
		}
	}
	return readers
}

// readersOf returns the inputs that would read a file at a real path.
func readersOf(name string, readers map[string][]reader) (found []reader) {
	for at, depth := name, 0; ; at, depth = filepath.Dir(at), depth+1 {
		for _, r := range readers[at] {
			if (depth <= 1 || r.deep) && file.Matches(r.input, filepath.Join(r.via, name[len(at):])) {
				found = append(found, r)
			}
		}
		if at == "/" {
			return found
		}
	}
}

// existingParts returns the real paths of the parts and backups that inputs
// match now, by the path of the place that they belong to.
func (p *planner) existingParts() map[string][]string {
	existing := map[string][]string{}
	for _, found := range p.found {
		for _, name := range found.Files {
			if base := filepath.Base(name); part.IsName(base) {
				dir := p.realPath(filepath.Dir(name))
				existing[dir] = append(existing[dir], filepath.Join(dir, base))
			}
		}
	}
	return existing
}

// futureFiles returns a real path of each form that an output would write.
func futureFiles(pl *place) []string {
	switch out := pl.output.(type) {
	case *schema.FileOutput:
		return futureParts(pl.path, format.Extension(state.Encoding(out.Encoding)))
	case *schema.RollingFileOutput:
		if out.Rotate != nil {
			return []string{pl.path, pl.path + time.Now().UTC().Format(".20060102-150405")}
		}
	}
	return []string{pl.path}
}

func futureParts(dir, extension string) []string {
	stem := filepath.Join(dir, time.Now().UTC().Format("2006-01-02T15-04-05Z")+"-000001")
	return []string{stem + extension, stem + "-0123456789abcdef0123" + extension}
}

// refuseCycles walks from each pipeline along what reads it, and refuses each
// step that leads back into the walk.
func (p *planner) refuseCycles(feeds map[*schema.Pipeline][]feed) {
	seen := map[*schema.Pipeline]bool{}
	var walk func(from *schema.Pipeline, trail []feed)
	walk = func(from *schema.Pipeline, trail []feed) {
		if seen[from] {
			return
		}
		seen[from] = true
		for _, f := range feeds[from] {
			trail := append(trail, f)
			if start := slices.IndexFunc(trail, func(t feed) bool { return t.from == f.pipeline }); start >= 0 {
				p.refuseCycle(trail[start:])
			} else {
				walk(f.pipeline, trail)
			}
		}
	}
	for _, pl := range p.cfg.Pipelines {
		walk(pl, nil)
	}
}

func (p *planner) refuseCycle(cycle []feed) {
	summary := "Pipelines read each other's output"
	if len(cycle) == 1 {
		summary = "Pipeline reads its own output"
	}
	var steps []string
	for _, f := range cycle {
		steps = append(steps, within(f.pipeline, &f.declared.Block)+" matches "+f.what)
	}
	p.refuse(cycle[len(cycle)-1].declared.At("path"), summary,
		strings.Join(steps, ", and ")+". Rows would go round without end. Narrow the path, leave those files out with exclude, or write elsewhere.")
}
