package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	longestLabel = 60

	mermaidStyles = `  classDef add stroke:#2da44e,stroke-width:2px
  classDef change stroke:#bf8700,stroke-width:2px
  classDef destroy stroke:#cf222e,stroke-width:2px,stroke-dasharray:4
`
)

// picture returns a Mermaid flowchart of as many changed pipelines as fit in
// room, or nothing if none changed.
func (p *Plan) picture(room int) string {
	var body strings.Builder
	left := 0
	for i, c := range p.Changes {
		if cmp.Or(c.new, c.old).Type != "pipeline" {
			continue
		}
		if flow := p.flow(fmt.Sprint("p", i), c); body.Len()+len(flow) <= room {
			body.WriteString(flow)
		} else {
			left++
		}
	}
	if body.Len() == 0 {
		return ""
	}
	if left > 0 {
		fmt.Fprintf(&body, "  more[\"and %s\"]\n", counted(int64(left), "more pipeline"))
	}
	return "flowchart LR\n" + body.String() + mermaidStyles
}

// flow draws a pipeline between its inputs and outputs, removed ones included.
func (p *Plan) flow(id string, c Change) string {
	var b strings.Builder
	fmt.Fprintf(&b, "  %s([\"%s\"]):::%s\n", id, label(c.Address), c.Action)
	var members []block
	if c.new != nil {
		members = slices.Clone(c.new.Blocks)
	}
	actions := map[string]Action{}
	for _, inner := range c.Blocks {
		actions[inner.Address] = inner.Action
		if inner.Action == Destroy {
			members = append(members, *inner.old)
		}
	}
	for i, m := range members {
		if m.Type != "input" && m.Type != "output" {
			continue // a step is inside the pipeline
		}
		text := label(address(&m))
		action := actions[address(&m)]
		if m.Connection != "" {
			text += "<br>" + label(m.Connection)
			if p.touches(m.Connection) {
				action = cmp.Or(action, Update)
			}
		}
		node := fmt.Sprintf(`%s_%d["%s"]`, id, i, text)
		if action != "" {
			node += ":::" + string(action)
		}
		if m.Type == "input" {
			fmt.Fprintf(&b, "  %s --> %s\n", node, id)
		} else {
			fmt.Fprintf(&b, "  %s --> %s\n", id, node)
		}
	}
	return b.String()
}

// label writes as an entity each character that could mean something to
// Mermaid, to the Markdown or HTML in its labels, or to the fence around them.
// A space can: "direction TB" is a command wherever it stands.
func label(text string) string {
	var b strings.Builder
	for _, r := range shorten(printable(text), longestLabel) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return strings.ReplaceAll(b.String(), "www.", "www#46;") // or it would be a link
}
