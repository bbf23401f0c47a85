package apply

import (
	"path/filepath"
	"slices"
	"time"

	"kayak/internal/disk"
	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/format"
	"kayak/outputs/part"
	"kayak/schema"
)

// rejectsRotation keeps each file of rejects small enough to open, and soon
// lets go of it, to be replayed.
var rejectsRotation = part.Rotation{MaxBytes: 64 << 20, Interval: time.Hour}

// addOutputs makes a writer for each declared output, for each that only the
// checkpoint still has, and for the rejects.
func (a *assembly) addOutputs() error {
	for _, place := range a.targets.places(a.declared) {
		a.notePlace(place)
	}
	a.OnlyText = !slices.ContainsFunc(a.declared.Outputs, a.needsRows)
	made := []string{state.RejectsAddress}
	for _, o := range a.declared.Outputs {
		if _, single := o.(*schema.SingleFileOutput); single && a.midway {
			a.log.Warn("the inputs are past their start, so this edit cannot write the file: restart kayak to write it", "output", o.Header().Address())
			continue
		}
		w, err := a.declaredOutput(o)
		made, a.Outputs = append(made, o.Header().Address()), append(a.Outputs, w)
		if err != nil {
			return err
		}
	}
	for _, record := range a.Checkpoint.Outputs {
		if !slices.Contains(made, record.Address) {
			spec := a.spec(record, a.connectionOf(record))
			spec.Retired = true
			a.Outputs = append(a.Outputs, part.Resume(record, spec, a.envOf(record.Address), time.Now()))
		}
	}
	a.Rejects = part.Resume(a.Checkpoint.Output(state.RejectsAddress), part.Spec{
		Destination: a.rejects(), Disk: a.rejects(), Staging: a.staging(), Group: a.Checkpoint.Owner,
		Encoding: state.Encoding{Format: "ndjson", Compression: "none"},
		Rotation: rejectsRotation,
	}, a.envOf(state.RejectsAddress), time.Now())
	return nil
}

func (a *assembly) declaredOutput(o schema.Output) (outputs.Writer, error) {
	address := o.Header().Address()
	connection, _ := o.Target()
	record, env, now := a.Checkpoint.Output(address), a.envOf(address), time.Now()
	record.Storage = state.Storage(schema.StorageOf(o))
	spec := a.spec(record, connection.Header().Address())
	var name string
	spec.Dir, name = schema.Location(o)
	spec.OneDisk = spec.Disk.Root != "" && disk.AreOnOne(filepath.Join(spec.Disk.Root, spec.Dir), spec.Staging.Root)
	spec.Encoding = state.Encoding(o.Encodes())

	switch o := o.(type) {
	case *schema.RollingFileOutput:
		spec.Rotation = part.NewRotation(o.Rotate)
		return part.ResumeRolling(record, spec, part.RollingSpec{Name: name, FirstLine: o.FirstLine, MaxBackups: o.MaxBackupFiles}, env, now)
	case *schema.SingleFileOutput:
		return part.ResumeSingle(record, spec, part.SingleSpec{Name: name, Run: a.run, AllowEmpty: o.AllowEmpty, AllowRejects: o.AllowRejects}, env, now)
	}
	parts := schema.PartsOf(o)
	spec.Rotation, spec.UniqueNames, spec.MaxBacklog = part.NewRotation(parts.Rotate), parts.UniqueNames, parts.MaxBacklogBytes
	spec.Partitioned, spec.MaxOpenParts = parts.Partitioned(), parts.MaxOpenParts
	if in := a.declared.Kafka(); in != nil {
		spec.Group = part.GroupOf(in.Group, address)
	}
	return part.Resume(record, spec, env, now), nil
}

// needsRows reports false for an output that writes lines of text as they came.
func (a *assembly) needsRows(o schema.Output) bool {
	connection, _ := o.Target()
	return a.targets[connection.Header().Address()].root == "" || !format.AppenderOf(state.Encoding(o.Encodes())).TakesMessages
}

// spec returns what all writers to one connection need.
func (a *assembly) spec(record state.Output, connection string) part.Spec {
	spec := part.Spec{Connection: connection, Disk: a.disk(""), Staging: a.staging(), Detour: a.detours[record.Address], Brief: a.isBrief()}
	switch t := a.targets[connection]; {
	case t == nil:
	case t.bucket != nil:
		spec.Destination = t.bucket.With(record.Storage)
	default:
		spec.Disk.Root = t.root
		spec.Destination = spec.Disk
	}
	return spec
}

// connectionOf returns the address of the connection that takes the backlog
// of an output which makes no new parts.
func (a *assembly) connectionOf(record state.Output) string {
	if o := a.declared.Output(record.Address); o != nil {
		connection, _ := o.Target()
		return connection.Header().Address()
	}
	return record.Connection
}

func (a *assembly) envOf(output string) outputs.Env {
	return outputs.Env{Changed: a.changed, Attempted: a.host.monitor.Publishing(a.name, output), Log: a.log.With("output", output)}
}

// places returns the directories that p's file outputs write in.
func (t targets) places(p *schema.Pipeline) (places []state.Place) {
	for _, o := range p.Outputs {
		connection, _ := o.Target()
		if root := t[connection.Header().Address()].root; root != "" {
			dir, _ := schema.Location(o)
			places = append(places, state.Place{Root: root, Dir: dir})
		}
	}
	return places
}
