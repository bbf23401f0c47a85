package plan

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/outputs/part"
	"kayak/schema"
)

// feed says that an input reads what a pipeline writes.
type feed struct {
	reader
	from *schema.Pipeline
	what string // that it writes, in words
}

// refuseLoops refuses each way by which a row could come back to a pipeline
// that has written it.
func (p *planner) refuseLoops(places []*place) {
	readers := p.readers()
	feeds := map[*schema.Pipeline][]feed{}
	connect := func(from *schema.Pipeline, what string, files ...string) {
		feeds[from] = append(feeds[from], readers.feeds(from, what, files)...)
	}
	existing := p.existingParts()
	for _, pl := range places {
		if pl.bucket == "" {
			connect(pl.pipeline, fmt.Sprintf("what %s writes to %s", pl.address(), pl), append(p.futureFiles(pl), existing[pl.path]...)...)
		}
	}
	stateDir := p.realPath(string(p.State))
	// A glob reaches into the state directory only by naming it.
	maps.DeleteFunc(readers.byPath, func(at string, _ []reader) bool { return !sandbox.Contains(stateDir, at) })
	if clear(readers.byName); len(readers.byPath) > 0 {
		for _, pl := range p.cfg.Pipelines {
			connect(pl, "the rejects of "+pl.Address(), futureParts(state.Dir(stateDir).Rejects(pl.Name), ".ndjson")...)
		}
	}
	p.refuseCycles(feeds)
}

// existingParts returns the real paths of the parts and backups that inputs
// match now, by the path of the place that they belong to.
func (p *planner) existingParts() map[string][]string {
	existing := map[string][]string{}
	for _, found := range p.found {
		for _, name := range found.Files {
			owner := filepath.Dir(name)
			if rolling, ok := part.BackupOf(name); ok {
				owner = rolling
			} else if !part.IsName(filepath.Base(name)) {
				continue
			}
			// Any of the folders above it may be an output's own, or a partition.
			for owner = p.realPath(owner); ; owner = filepath.Dir(owner) {
				if existing[owner] = append(existing[owner], p.realPath(name)); !strings.Contains(filepath.Base(owner), "=") {
					break
				}
			}
		}
	}
	return existing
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
		steps = append(steps, within(f.pipeline, &f.input.Block)+" matches "+f.what)
	}
	p.refuse(cycle[len(cycle)-1].input.At("path"), summary,
		strings.Join(steps, ", and ")+". Rows would go round without end. Narrow the path, leave those files out with exclude, or write elsewhere.")
}
