package plan

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"kayak/outputs/part"
	"kayak/schema"
)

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
		hasRows := hasPrefix(pl.output) && stores.result(pl.output).hasParts
		switch pl.output.(type) {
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

// hasParts reads no further in a directory than its first part or partition.
func hasParts(dir string) bool {
	d, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer d.Close()
	for {
		names, err := d.Readdirnames(256)
		if slices.ContainsFunc(names, func(name string) bool { return part.IsName(name) || strings.Contains(name, "=") }) {
			return true
		} else if err != nil {
			return false
		}
	}
}
