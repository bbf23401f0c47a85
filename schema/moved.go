package schema

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// moveEnd is a pipeline as a moved block names it.
type moveEnd struct {
	label string
	index string // ["key"], or empty for the whole pipeline
}

func (e moveEnd) String() string { return e.label + e.index }

type move struct {
	from, to  moveEnd
	at, toAt  hcl.Range
	reachable bool // it leads to a declared pipeline
	walked    bool // the search for cycles has passed it
}

// mover resolves the moved blocks against the declared pipelines.
type mover struct {
	*loader
	moves  []*move
	byFrom map[moveEnd]*move
	byTo   map[moveEnd]*move
	labels map[string]bool // of the pipelines that have an instance
}

// loadMoves lists, for each declared pipeline, every name that it once had.
// Nothing is known of the instances of the unexpanded ones.
func (l *loader) loadMoves(blocks []*hclsyntax.Block, unexpanded []string) {
	if len(blocks) == 0 {
		return
	}
	m := &mover{loader: l, byFrom: map[moveEnd]*move{}, byTo: map[moveEnd]*move{}, labels: map[string]bool{}}
	for _, p := range l.Pipelines {
		m.labels[splitName(p.Name).label] = true
	}
	for _, block := range blocks {
		m.add(block)
	}
	for _, p := range l.Pipelines {
		m.traceBack(splitName(p.Name), p.Name, map[moveEnd]bool{})
	}
	for _, mv := range m.moves {
		if !mv.reachable && !l.broken && !l.refused[mv.to.label] && !slices.Contains(unexpanded, mv.to.label) {
			m.explainDeadEnd(mv)
		}
	}
	slices.SortFunc(l.Moves, func(a, b Move) int { return strings.Compare(a.From, b.From) })
}

func splitName(name string) moveEnd {
	label, _, _ := strings.Cut(name, "[")
	return moveEnd{label, name[len(label):]}
}

func (m *mover) add(block *hclsyntax.Block) {
	attrs, ok := m.requireAll(block, "from", "to")
	if !ok {
		return
	}
	from, fromOK := m.end(attrs[0])
	to, toOK := m.end(attrs[1])
	mv := &move{from: from, to: to, at: block.DefRange(), toAt: attrs[1].Expr.Range()}
	// pipeline.a may move to pipeline.a["key"] when it gains a for_each.
	wholeDeclared := from.index == "" && to.index == "" && m.labels[from.label]
	switch {
	case !fromOK || !toOK:
	case wholeDeclared || m.Pipeline(from.String()) != nil:
		m.errorf(attrs[0].Expr.Range(), "Moved pipeline still declared", "pipeline.%s is still declared. Remove the old declaration, or this block.", from)
	case m.byFrom[from] != nil:
		m.errorf(attrs[0].Expr.Range(), "Ambiguous move", "The block at %s already moves pipeline.%s. Remove one of them.", place(m.byFrom[from].at), from)
	case m.byTo[to] != nil:
		m.errorf(mv.toAt, "Ambiguous move", "The block at %s already moves a pipeline to pipeline.%s. Remove one, or chain them.", place(m.byTo[to].at), to)
	default:
		m.moves, m.byFrom[from], m.byTo[to] = append(m.moves, mv), mv, mv
	}
}

func (m *mover) end(attr *hclsyntax.Attribute) (moveEnd, bool) {
	ref, _ := hcl.AbsTraversalForExpr(attr.Expr) // empty if it is no reference
	steps := stepNames(ref)
	if len(steps) >= 2 && steps[0] == "pipeline" && isName(steps[1]) {
		if len(steps) == 2 {
			return moveEnd{label: steps[1]}, true
		}
		if _, isIndex := ref[2].(hcl.TraverseIndex); isIndex && len(steps) == 3 {
			return moveEnd{steps[1], instanceName("", steps[2])}, true
		}
	}
	m.errorf(attr.Expr.Range(), "Invalid "+attr.Name, `Name a pipeline, without quotes: pipeline.NAME or pipeline.NAME["key"].`)
	return moveEnd{}, false
}

// traceBack records the names that led to at, on the way to the declared name.
func (m *mover) traceBack(at moveEnd, name string, seen map[moveEnd]bool) {
	follow := func(mv *move, from moveEnd) {
		if mv.reachable = true; !seen[from] && m.Pipeline(from.String()) == nil {
			seen[from] = true
			m.Moves = append(m.Moves, Move{From: from.String(), To: name, Range: mv.at})
			m.traceBack(from, name, seen)
		}
	}
	if mv := m.byTo[at]; mv != nil {
		follow(mv, mv.from)
	}
	// A move of a whole pipeline takes along the instances that have none of their own.
	if mv := m.byTo[moveEnd{label: at.label}]; mv != nil && at.index != "" && mv.from.index == "" {
		if from := (moveEnd{mv.from.label, at.index}); m.byFrom[from] == nil {
			follow(mv, from)
		}
	}
}

// explainDeadEnd reports why a move leads to no pipeline, unless a later move
// of its chain is to blame.
func (m *mover) explainDeadEnd(mv *move) {
	_, declared := m.declared["pipeline."+mv.to.label]
	if declared && mv.to.index == "" && mv.from.index == "" {
		return // its for_each is empty, or each instance has a move of its own
	}
	next := m.byFrom[mv.to]
	if next == nil {
		var names []string
		for _, p := range m.Pipelines {
			names = append(names, splitName(p.Name).label, p.Name)
		}
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == mv.to.String() })
		m.errorf(mv.toAt, "Unknown pipeline", "No pipeline is named %s. %s", mv.to, suggest(mv.to.String(), names))
		return
	}
	// No two moves share an end, so a chain stops or comes back to its start.
	for ; next != nil && !next.walked; next = m.byFrom[next.to] {
		if next.walked = true; next == mv {
			m.errorf(mv.at, "Cycle in moved blocks", "The moves from pipeline.%s lead back to it. Remove one of them.", mv.from)
		}
	}
}
