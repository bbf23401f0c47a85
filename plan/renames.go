package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/internal/state"
	"kayak/schema"
)

// refuseRenames refuses a new pipeline that would land again, in the same
// place, what a pipeline that goes has landed.
func (p *planner) refuseRenames() {
	gone := map[string][]*block{} // by the places that they wrote to
	// A plain rename keeps its glob, which saves comparing it with all that go.
	byGlob := map[[2]string][]*block{}
	for _, c := range p.plan.Changes {
		if c.Action == Destroy {
			for _, place := range p.accumulating(c.old) {
				gone[place] = append(gone[place], c.old)
				if key := [2]string{place, firstGlob(c.old)}; key[1] != "" {
					byGlob[key] = append(byGlob[key], c.old)
				}
			}
		}
	}
	for _, c := range p.plan.Changes {
		if c.Action != Add {
			continue
		}
		for _, place := range p.accumulating(c.new) {
			pl := p.cfg.Pipeline(c.new.Name)
			suspects := byGlob[[2]string{place, firstGlob(c.new)}]
			if suspects == nil {
				suspects = gone[place]
			}
			i := slices.IndexFunc(suspects, func(old *block) bool { return p.readSame(old, c.new, pl) })
			if i < 0 {
				continue
			}
			p.refuse(pl.Range, "Pipeline renamed without a moved block", fmt.Sprintf(
				"%s goes, and %s reads the same input into the same place. It would start without the old cursors, and rows would land twice. "+
					"To keep its place, add:\n\n  moved {\n    from = %[1]s\n    to   = %[2]s\n  }\n\n"+
					"To start afresh on purpose, apply the removal first and the new pipeline after it.", address(suspects[i]), c.Address))
			break
		}
	}
}

func firstGlob(pipeline *block) string {
	if i := slices.IndexFunc(pipeline.Blocks, func(b block) bool { return b.Glob != "" }); i >= 0 {
		return pipeline.Blocks[i].Glob
	}
	return ""
}

// accumulating returns the places where a pipeline adds to what is there.
func (p *planner) accumulating(pipeline *block) (places []string) {
	for _, b := range pipeline.Blocks {
		switch {
		case b.Place == "" || b.Kind == "single_file":
		case b.Kind == "file" || b.Kind == "rolling_file":
			places = append(places, p.realPath(b.Place))
		case p.plan.touches(b.Connection):
			places = append(places, b.Place)
		default:
			// The hashes differ if only one side has read the bucket's name.
			prefix, _ := setting(&state.Applied{}, &b, "prefix")
			places = append(places, b.Place, b.Connection+" "+prefix.Value)
		}
	}
	return places
}

// readSame reports whether two pipelines have a source in common. pl is the
// declaration of after.
func (p *planner) readSame(before, after *block, pl *schema.Pipeline) bool {
	for _, was := range before.Blocks {
		for _, now := range after.Blocks {
			if was.Port != "" && was.Port == now.Port && was.Route == now.Route {
				return true
			}
			if was.Glob != "" && now.Glob != "" && (covers(was.Glob, now.Glob) || covers(now.Glob, was.Glob)) {
				return true
			}
		}
		// Globs that look nothing alike may still have a file in common.
		for _, in := range fileInputs(pl) {
			if was.Glob != "" && slices.ContainsFunc(p.found[in].Files, func(name string) bool {
				return doublestar.MatchUnvalidated(was.Glob, p.wd.path(name)) || doublestar.MatchUnvalidated(was.Glob, p.realPath(name))
			}) {
				return true
			}
		}
	}
	return false
}

var alternatives = regexp.MustCompile(`\{([^,{}]*)[^{}]*\}`)

// covers reports whether glob matches a typical path that other does.
func covers(glob, other string) bool {
	if strings.Contains(other, "{") {
		other = alternatives.ReplaceAllString(other, "$1")
	}
	// To one glob, the other's wildcards are just characters.
	return glob == other || doublestar.MatchUnvalidated(glob, strings.ReplaceAll(other, "**/", ""))
}
