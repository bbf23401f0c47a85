package apply

import (
	"fmt"
	"path/filepath"
	"slices"

	"kayak/apply/pipeline"
	"kayak/apply/replica"
	"kayak/inputs"
	fileinput "kayak/inputs/file"
	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/internal/wake"
	"kayak/outputs/file"
	"kayak/outputs/format"
	"kayak/outputs/part"
	"kayak/schema"
)

// assembly makes one run of a pipeline from its declaration and its checkpoint.
type assembly struct {
	*runner
	*pipeline.Pipeline
	changed func() // asks for a commit
}

// assemble returns the pipeline, ready to run. With reading false it has no
// inputs, and only closes and publishes its parts.
func (r *runner) assemble(reading bool) (*pipeline.Pipeline, error) {
	checkpoint, err := r.resume()
	if err != nil {
		return nil, err
	}
	changed := wake.New()
	// A job fails where it would wait for somebody, unless its rows cannot be read again.
	mayFail := r.host.once && len(only[*schema.StdinInput](r.declared.Inputs)) == 0
	a := assembly{runner: r, changed: changed.Send, Pipeline: &pipeline.Pipeline{
		State: r.host.state, Checkpoint: checkpoint, Changed: changed, Observe: r.tally.observe, Log: r.log,
		Program: format.Program(r.declared), RejectLimit: pipeline.NewRejectLimit(r.host.state.Rejects(r.name), r.host.maxRejects, mayFail),
	}}
	a.sweep()
	if err := a.addOutputs(); err != nil {
		for _, w := range a.Outputs {
			w.Close()
		}
		return nil, err
	}
	if reading {
		a.addInputs()
	}
	return a.Pipeline, nil
}

// resume returns the checkpoint. One that has vanished since this process
// last saw it is not made anew, which would land every row again.
func (r *runner) resume() (*state.Checkpoint, error) {
	if r.tally.started() {
		if c, err := r.host.state.Checkpoint(r.name); c == nil && err == nil {
			return nil, fmt.Errorf("state %w: %s was deleted while kayak ran: restore it, or restart kayak to read the inputs again from their start",
				state.ErrNeedsRepair, r.host.state.Pipeline(r.name))
		}
	}
	c, err := r.host.state.Resume(r.name)
	if err == nil {
		r.tally.observe(c.Clone())
	}
	return c, err
}

func (a *assembly) addInputs() {
	env := inputs.Env{
		Run: a.run, Once: a.isBrief(),
		StateDir: string(a.host.state), Dir: a.host.state.Pipeline(a.name), Log: a.log,
	}
	withCursors := func() inputs.Env {
		env.Cursors = a.Checkpoint.Cursors.Clone()
		return env
	}
	if blocks := only[*schema.FileInput](a.declared.Inputs); len(blocks) > 0 {
		a.Inputs = append(a.Inputs, fileinput.New(blocks, withCursors(), a.host.files))
	}
	if blocks := only[*schema.HTTPInput](a.declared.Inputs); len(blocks) > 0 {
		a.Inputs = append(a.Inputs, a.host.servers.Input(a.name, blocks, withCursors()))
	}
	if block := a.declared.Kafka(); block != nil {
		a.Inputs = append(a.Inputs, a.replica(block))
	}
	for _, block := range only[*schema.StdinInput](a.declared.Inputs) {
		a.Inputs = append(a.Inputs, a.host.stdin.Input(block, withCursors()))
	}
}

// replica is the input that lands a Kafka topic, through the declared outputs.
func (a *assembly) replica(block *schema.KafkaInput) *replica.Replica {
	return &replica.Replica{
		Input: block, Once: a.host.once, Prepare: a.Program.Run, Settings: a.declared.LayoutHash(),
		Outputs: only[*part.Writer](a.Outputs[:len(a.declared.Outputs)]), Rejects: a.Rejects.(*part.Writer), RejectLimit: a.RejectLimit,
		Stop: a.stopping, Abort: a.suspended, Log: a.log,
	}
}

// only returns the blocks of one kind.
func only[Kind, Block any](blocks []Block) (kind []Kind) {
	for _, b := range blocks {
		if b, ok := any(b).(Kind); ok {
			kind = append(kind, b)
		}
	}
	return kind
}

// isBrief reports whether the inputs are read to their end, and not followed.
func (r *runner) isBrief() bool {
	return r.host.once || len(only[*schema.SingleFileOutput](r.declared.Outputs)) > 0
}

// sweep clears away the work files that a crash left, and forgets the places
// where there can be none now.
func (a *assembly) sweep() {
	c := a.Checkpoint
	swept := func(err error) bool {
		if err != nil {
			a.log.Warn("cannot clear away work files", "error", err)
		}
		return err == nil
	}
	swept(part.SweepStaged(c, a.staging()))
	swept(part.Sweep(c, a.rejects(), ""))
	c.Places = slices.DeleteFunc(slices.Clone(c.Places), func(p state.Place) bool {
		return swept(part.Sweep(c, a.disk(p.Root), p.Dir)) && !a.declares(p) && !holdsParts(c, p.Dir)
	})
}

func holdsParts(c *state.Checkpoint, dir string) bool {
	return slices.ContainsFunc(c.Outputs, func(o state.Output) bool {
		return slices.ContainsFunc(slices.Concat(o.Open, o.Closed), func(p state.Part) bool { return p.Dir == dir })
	})
}

func (a *assembly) declares(p state.Place) bool {
	return slices.Contains(a.targets.places(a.declared), p)
}

// notePlace has the first checkpoint record a directory before anything is
// written there.
func (a *assembly) notePlace(p state.Place) {
	if !slices.Contains(a.Checkpoint.Places, p) {
		a.Checkpoint.Places = append(a.Checkpoint.Places, p)
		a.changed()
	}
}

func (a *assembly) disk(root string) file.Destination {
	return file.Destination{Sandbox: a.host.sandbox, Root: root, Owner: a.Checkpoint.Owner, Mode: sandbox.FileMode}
}

func (a *assembly) staging() file.Destination { return a.private(a.host.state.Staged(a.name)) }
func (a *assembly) rejects() file.Destination { return a.private(a.host.state.Rejects(a.name)) }

// private is a directory in the state directory.
func (a *assembly) private(root string) file.Destination {
	box := sandbox.Sandbox{DataDir: filepath.Dir(root)}
	return file.Destination{Sandbox: box, Root: root, Owner: a.Checkpoint.Owner, Mode: 0o600}
}
