package plan

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"kayak/outputs/part"
	"kayak/schema"
)

// refuseRenames refuses a new pipeline that would land again, in the same
// place, what a pipeline that goes has landed.
func (p *planner) refuseRenames() {
	gone := map[string][]*block{} // by the places that they wrote to
	for _, c := range p.plan.Changes {
		if c.Action == Destroy {
			for _, place := range accumulating(c.old) {
				gone[place] = append(gone[place], c.old)
			}
		}
	}
	for _, c := range p.plan.Changes {
		if c.Action != Add {
			continue
		}
		for _, place := range accumulating(c.new) {
			pl := p.cfg.Pipeline(c.new.Name)
			i := slices.IndexFunc(gone[place], func(old *block) bool { return p.readSame(old, c.new, pl) })
			if i < 0 {
				continue
			}
			p.refuse(pl.Range, "Pipeline renamed without a moved block", fmt.Sprintf(
				"%s goes, and %s reads the same input into the same place. It would start without the old cursors, and rows would land twice. "+
					"To keep its place, add:\n\n  moved {\n    from = %[1]s\n    to   = %[2]s\n  }\n\n"+
					"To start afresh on purpose, apply the removal first and the new pipeline after it.", address(gone[place][i]), c.Address))
			break
		}
	}
}

// accumulating returns the places where a pipeline adds to what is there.
func accumulating(pipeline *block) (places []string) {
	for _, b := range pipeline.Blocks {
		if b.Place != "" && b.Kind != "single_file" {
			places = append(places, b.Place)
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

// warnOfFreshState tells how much a pipeline with no checkpoint would read into
// a place that has rows already.
func (p *planner) warnOfFreshState(places []*place, stores *stores) {
	var filled memo[bool]
	for _, pl := range places {
		if p.checkpoints[pl.pipeline.Name] != nil {
			continue
		}
		var again int64
		for _, in := range fileInputs(pl.pipeline) {
			if in.ReadStrategy == schema.ReadCommitted {
				again += p.found[in].Bytes
			}
		}
		if again == 0 {
			continue
		}
		hasRows := false
		switch pl.output.(type) {
		case *schema.S3Output:
			hasRows = stores.result(pl.output).hasParts
		case *schema.FileOutput:
			hasRows = filled.get(pl.path, func() bool { return hasParts(pl.path) })
		case *schema.RollingFileOutput:
			info, err := os.Stat(pl.path)
			hasRows = err == nil && info.Mode().IsRegular() && info.Size() > 0
		}
		if hasRows {
			p.warn(pathAt(pl.output), "Fresh state beside existing parts", fmt.Sprintf(
				"%s has no checkpoint in %s, yet %s holds rows already. If they came from its inputs, %s would be read again and land twice. "+
					"Point --state-dir at the state that wrote them, or set read_strategy = \"latest\" to skip what the inputs hold now.",
				pl.pipeline.Address(), p.State, pl, size(again)))
		}
	}
}

// hasParts reads no further in a directory than its first part.
func hasParts(dir string) bool {
	d, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer d.Close()
	for {
		names, err := d.Readdirnames(256)
		if slices.ContainsFunc(names, part.IsName) {
			return true
		} else if err != nil {
			return false
		}
	}
}
