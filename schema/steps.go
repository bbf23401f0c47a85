package schema

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"kayak/internal/rowexpr"
	"kayak/internal/rowexpr/edit"
	"kayak/internal/rowexpr/program"
)

// Step is a *Filter or a *Map. Its name is its place among a pipeline's steps, from 1.
type Step interface {
	Header() *Block
	step() program.Step
}

// Filter lets some rows through.
type Filter struct {
	Block
	Where rowexpr.Expr `hcl:"where,required" help:"True for a row that goes on."`
}

// Map changes each row.
type Map struct {
	Block
	Set  rowexpr.Expr `hcl:"set" help:"An object of new values, by the path of their field."`
	Keep []string     `hcl:"keep" help:"Paths of the only fields that stay, beside those that set names."`
	Drop []string     `hcl:"drop" help:"Paths of fields to remove. It acts last."`

	checked program.Map
}

func (f *Filter) step() program.Step { return program.Filter{Where: f.Where} }
func (m *Map) step() program.Step    { return m.checked }

// Program returns a new program with p's steps and its outputs' partitions.
func (p *Pipeline) Program() *program.Program {
	rows := new(program.Program)
	for _, s := range p.Steps {
		rows.Steps = append(rows.Steps, s.step())
	}
	for _, o := range p.Outputs {
		if parts := PartsOf(o); parts != nil && parts.Partitioned() {
			rows.Partitionings = append(rows.Partitionings, parts.partitioning)
		}
	}
	return rows
}

func (f *Filter) check(d *decoder) {
	if !f.Where.IsSet() {
		return
	}
	if t := f.Where.Type(); t != cty.Bool && t != cty.DynamicPseudoType {
		d.refuse("where", `It must be true or false, and this is of the type %s. Write a comparison, without quotes around it: row.level != "debug".`, t.FriendlyName())
	}
}

func (m *Map) check(d *decoder) {
	m.checked = program.Map{At: m.Range, Keep: d.paths("keep", m.Keep), Drop: d.paths("drop", m.Drop)}
	if m.has("keep") && len(m.Keep) == 0 {
		d.refuse("keep", "It names no field. Name at least one, or leave it out to keep them all.")
	}
	if !m.Set.IsSet() {
		return
	}
	members, fixed := m.Set.Members()
	if t := m.Set.Type(); t != cty.DynamicPseudoType && !t.IsObjectType() && !t.IsMapType() {
		d.refuse("set", "It must be an object, such as { city = row.user.city }, and this is of the type %s.", t.FriendlyName())
	} else if !fixed {
		m.checked.Merge = m.Set
	}
	for _, member := range members {
		for _, path := range d.paths("set", []string{member.Key}) {
			m.checkAssignment(d, path)
			m.checked.Assignments = append(m.checked.Assignments, program.Assignment{Path: path, Value: member.Value})
		}
	}
}

func (m *Map) checkAssignment(d *decoder, path edit.Path) {
	for _, earlier := range m.checked.Assignments {
		if earlier.Path.Contains(path) || path.Contains(earlier.Path) {
			d.refuse("set", "It sets both %s and %s. Remove one, or set it in a later map block.", earlier.Path, path)
		}
	}
	if slices.ContainsFunc(m.checked.Drop, func(dropped edit.Path) bool { return dropped.Contains(path) }) {
		d.refuse("drop", "It would remove %s, which this block sets. Remove one of the two.", path)
	}
}

func (d *decoder) paths(setting string, texts []string) (paths []edit.Path) {
	if len(texts) > maxColumns {
		d.refuse(setting, "It names %d fields, and the limit is %d.", len(texts), maxColumns)
		return nil
	}
	for _, text := range texts {
		switch path, err := edit.ParsePath(strings.TrimPrefix(text, ".")); {
		case err != nil:
			d.refuse(setting, "%s.", sentence(err))
		// Taken as they are, these two would leave in place what was meant to go.
		case strings.HasPrefix(text, rowexpr.Row+"."):
			d.refuse(setting, `A path starts inside the row: write %q. For a field that is itself named row, write ".%s".`, path[1:], text)
		case strings.ContainsAny(text, "[*") && text[0] != '.':
			d.refuse(setting, `A path has no index or wildcard: in keep and drop, "items.price" goes on in each element of items. For a key that is spelt so, write ".%s".`, text)
		default:
			paths = append(paths, path)
		}
	}
	return paths
}
