package plan

import (
	"cmp"
	"fmt"
	"slices"

	"kayak/internal/state"
	"kayak/schema"
)

// Settings whose change makes an input read other files, or an output begin a
// new part.
var (
	selectsFiles = []string{"path", "exclude", "read_strategy"}
	shapesParts  = []string{"path", "prefix", "format", "compression", "columns", "delimiter", "header", "escape_formulas", "partition_by"}
)

// story gathers the effects of one pipeline's change.
type story struct {
	*planner
	change     *Change
	pipeline   *schema.Pipeline  // nil if it goes
	checkpoint *state.Checkpoint // nil if it has none here
	// hasRun is also set if it runs elsewhere, as far as the baseline tells.
	hasRun bool
}

// describeEffects says what each change to a pipeline means for its data.
func (p *planner) describeEffects() {
	for i := range p.plan.Changes {
		c := &p.plan.Changes[i]
		if b := cmp.Or(c.new, c.old); b.Type == "pipeline" {
			checkpoint := p.checkpoints[b.Name]
			hasRun := checkpoint != nil || p.Against != nil && c.Action != Add
			story{p, c, p.cfg.Pipeline(b.Name), checkpoint, hasRun}.tell()
		}
	}
}

func (s story) add(kind EffectKind, bytes int64, format string, args ...any) {
	s.change.Effects = append(s.change.Effects, Effect{kind, s.cfg.Redact(fmt.Sprintf(format, args...)), bytes})
}

func (s story) tell() {
	c := s.change
	switch {
	case c.Action == Destroy:
		s.add(Stops, 0, "stops; its cursors and all that it has landed are kept")
	case c.Action == Add && s.hasRun:
		s.add(Resumes, 0, "carries on from the checkpoint that it left")
	case s.hasRun:
		s.add(Restarts, 0, "restarts and keeps its place")
	case c.Action == Update:
		s.add(Restarts, 0, "has no checkpoint, and starts afresh")
	}
	if s.pipeline != nil {
		for _, in := range s.pipeline.Inputs {
			s.tellInput(in)
		}
		for _, out := range s.pipeline.Outputs {
			s.tellOutput(out)
		}
	}
	for _, inner := range c.Blocks {
		if inner.Action == Destroy && inner.old.Type == "output" {
			s.tellRemoved(inner.old)
		}
	}
}

// inner returns the change of an input or output, which is empty if it has none.
func (s story) inner(address string) Change {
	if i := slices.IndexFunc(s.change.Blocks, func(c Change) bool { return c.Address == address }); i >= 0 {
		return s.change.Blocks[i]
	}
	return Change{}
}

func (c Change) sets(names ...string) bool {
	return slices.ContainsFunc(c.Settings, func(s SettingChange) bool { return slices.Contains(names, s.Name) })
}

func (s story) tellInput(input schema.Input) {
	if in, ok := input.(*schema.KafkaInput); ok {
		s.tellKafka(in)
	}
	address := input.Header().Address()
	in, ok := input.(*schema.FileInput)
	if !ok || s.hasRun && !s.inner(address).sets(selectsFiles...) {
		return
	}
	again := ""
	if in.ReadStrategy == schema.ReadEarliest {
		again = ", and all of it again at each start of kayak"
	}
	switch found := s.found[in]; {
	case in.ReadStrategy == schema.ReadLatest && s.checkpoint == nil:
		s.add(NewRowsOnly, 0, "%s gets new rows only", address)
	case s.hasRun && (s.checkpoint == nil || len(found.Files) == 0):
		s.add(Reads, 0, "%s will read any file that is new to the pipeline%s", address, again)
	case len(found.Files) == 0:
		s.add(Reads, 0, "%s will read each file from the start%s", address, again)
	case found.Unread == found.Bytes:
		s.add(Reads, found.Unread, "%s will read %s from the start%s", address, size(found.Unread), again)
	default:
		s.add(Reads, found.Unread, "%s will read %s of the %s that it matches%s", address, size(found.Unread), size(found.Bytes), again)
	}
}

func (s story) tellOutput(out schema.Output) {
	address := out.Header().Address()
	conn, to := out.Target()
	via := conn.Header().Address()
	change := s.inner(address)
	_, single := out.(*schema.SingleFileOutput)
	rerouted := change.Action != Add && (change.sets("connection") || s.plan.touches(via))
	if rerouted && !change.sets("connection") {
		s.add(UsesConnection, 0, "%s uses %s, which changes", address, via)
	}
	switch {
	case single:
		s.add(Replaces, 0, "%s will replace %s once its inputs have been read", address, to)
	case !s.hasRun:
	case change.Action == Add && s.change.Action == Update:
		s.add(NewRowsOnly, 0, "%s gets new rows only", address)
	case change.Action == Update && change.sets(shapesParts...):
		s.add(ClosesPart, 0, "%s closes its open part; rows that it has taken keep their path and format", address)
	}
	if b, ok := backlog(s.pipeline.Name, s.checkpoint, address); ok && (rerouted || change.Action == Add) {
		s.add(BacklogFollows, b.Bytes, "%s takes its backlog of %s with it to %s", address, b.amount(), via)
	}
}

func (s story) tellRemoved(out *block) {
	address := address(out)
	b, waiting := backlog("", s.checkpoint, address)
	via := cmp.Or(b.Connection, out.Connection)
	kept := s.cfg.Connection(via) != nil
	switch {
	case waiting && kept:
		s.add(BacklogDrains, b.Bytes, "%s still publishes its backlog of %s", address, b.amount())
	case waiting:
		s.add(BacklogStranded, b.Bytes, "%s leaves a backlog of %s stranded; keep %s until that has drained", address, b.amount(), via)
	case s.hasRun && s.checkpoint == nil && !kept:
		s.add(BacklogStranded, 0, "%s leaves any backlog stranded; keep %s until that has drained", address, via)
	}
}

// tellKafka says where an input that is new, or reads something new, starts.
func (s story) tellKafka(in *schema.KafkaInput) {
	address, via := in.Address(), in.Connection.Address()
	change := s.inner(address)
	if change.Action != Add && !change.sets("connection") && s.plan.touches(via) && s.change.Action != Add {
		s.add(UsesConnection, 0, "%s uses %s, which changes", address, via)
	}
	if s.hasRun && !change.sets("connection", "topics", "group") {
		return
	}
	start := "its oldest record"
	if in.StartAt == schema.ReadLatest {
		start = "its end"
	}
	s.add(Reads, 0, "%s will read each topic from where the group %q left off, or else from %s", address, in.Group, start)
}
