package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/sandbox"
	"kayak/internal/state"
)

// readState reads the baseline and the checkpoints, and checks the state
// directory. It returns the snapshot to compare with the baseline.
func (p *planner) readState() (declared *state.Applied) {
	var (
		wg                             sync.WaitGroup
		checkpoints                    []*state.Checkpoint
		keyErr, baseErr, checkpointErr error
	)
	p.key, _, keyErr = p.State.Key()
	wg.Go(func() { checkpoints, checkpointErr = p.State.Checkpoints() })
	wg.Go(func() {
		if cfg := cmp.Or(p.Against, p.Running); cfg != nil {
			// Any key serves to compare two sets of declarations.
			p.baseline, keyErr = snapshot(cfg, p.key), nil
		} else if p.baseline, baseErr = p.lastApplied(); p.baseline == nil {
			p.baseline = &state.Applied{}
		}
	})
	declared = snapshot(p.cfg, p.key)
	wg.Wait()

	p.checkpoints = make(map[string]*state.Checkpoint, len(checkpoints))
	for _, c := range checkpoints {
		p.checkpoints[c.Pipeline] = c
	}
	v := p.checkStateDir(cmp.Or(baseErr, keyErr))
	if v.status != Failed && checkpointErr != nil {
		v = p.blameCheckpoints(checkpointErr, v)
	}
	p.report("state", "directory", hcl.Range{}, v)
	return declared
}

func (p *planner) checkStateDir(readErr error) verdict {
	const summary = "Unusable state directory"
	if errors.Is(readErr, state.ErrNeedsRepair) {
		return failed(summary, readErr)
	}
	if p.Offline && readErr == nil {
		return offline
	}
	dir, err := sandbox.Resolve(string(p.State))
	exists := false
	if err == nil {
		exists, err = writableDir(dir)
	}
	if err := cmp.Or(err, readErr); err != nil {
		return failed(summary, fmt.Errorf("%w (the state directory is set by --state-dir, and belongs to the user who runs apply)", err))
	}
	return passed(describeDir(string(p.State), exists))
}

// blameCheckpoints refuses each pipeline that is to start from a checkpoint
// that cannot be read. Damage to any other is worth a warning.
func (p *planner) blameCheckpoints(all error, otherwise verdict) verdict {
	const summary = "Unreadable checkpoint"
	if p.Offline && !errors.Is(all, state.ErrNeedsRepair) {
		return otherwise
	}
	before := len(p.plan.Diagnostics)
	blame := func(name string, at hcl.Range) {
		if p.checkpoints[name] != nil {
			return
		}
		if _, err := p.State.Checkpoint(name); err != nil {
			p.refuse(at, summary, err.Error())
		}
	}
	for _, pl := range p.checked {
		blame(pl.Name, pl.Range)
	}
	for _, m := range p.cfg.Moves {
		blame(m.From, m.Range)
	}
	if n := len(p.plan.Diagnostics) - before; n > 0 {
		return verdict{status: Failed, detail: counted(int64(n), "checkpoint") + " cannot be read"}
	}
	p.warn(hcl.Range{}, summary, all.Error())
	return otherwise
}

// followMoves renames checkpoints as apply would. It returns the baseline's
// address of each pipeline that moves, by its new address.
func (p *planner) followMoves() (movedFrom map[string]string) {
	movedFrom = map[string]string{}
	for _, b := range p.baseline.Blocks {
		movedFrom[address(&b)] = address(&b)
	}
	for _, m := range p.cfg.Moves {
		from, to := pipelineAddress(m.From), pipelineAddress(m.To)
		switch {
		case p.checkpoints[m.From] != nil && p.checkpoints[m.To] != nil:
			p.refuse(m.Range, "Both ends of the move have state", fmt.Sprintf(
				"%s and %s each have a checkpoint, and one would replace the other. To carry on from that of %[2]s, remove this block. "+
					"To carry on from that of %[1]s, move %[3]s away first, with any rows that wait in it.", from, to, p.State.Pipeline(m.To)))
			continue
		case movedFrom[from] != "" && movedFrom[to] != "":
			p.refuse(m.Range, "Both ends of the move have state", fmt.Sprintf(
				"The baseline declares both %s and %s, and the checkpoint of one would replace the other's. Remove this block, or move to a new name.", from, to))
			continue
		}
		rekey(p.checkpoints, m.From, m.To)
		rekey(movedFrom, from, to)
	}
	return movedFrom
}

func rekey[V any](m map[string]V, from, to string) {
	if v, ok := m[from]; ok {
		delete(m, from)
		m[to] = v
	}
}

func pipelineAddress(name string) string { return "pipeline." + name }

// backlog returns what the output at an address has yet to publish. Open parts
// count, since removing an output closes them, unless they are readable already.
func backlog(pipeline string, c *state.Checkpoint, address string) (b Backlog, exists bool) {
	if c == nil {
		return b, false
	}
	out := c.Output(address)
	t := out.Waiting()
	return Backlog{pipeline, address, out.Connection, t.Parts, t.Rows, t.Bytes}, t.Rows > 0
}

// findStranded lists the backlogs whose output and connection are both gone.
func (p *planner) findStranded() {
	for _, name := range slices.Sorted(maps.Keys(p.checkpoints)) {
		c := p.checkpoints[name]
		for _, out := range c.Outputs {
			// Rejects have no connection, and need none.
			if out.Connection == "" || p.cfg.Connection(out.Connection) != nil || p.cfg.Pipeline(name).Output(out.Address) != nil {
				continue
			}
			if b, ok := backlog(name, c, out.Address); ok {
				p.plan.Stranded = append(p.plan.Stranded, b)
			}
		}
	}
}
