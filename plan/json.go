package plan

import (
	"encoding/json"
	"io"

	"kayak/plan/preview"
	"kayak/schema"
)

// documentVersion rises only if a field of the JSON document goes, or changes
// its meaning.
const documentVersion = 1

type document struct {
	Version     int                 `json:"version"`
	OK          bool                `json:"ok"`
	HasChanges  bool                `json:"has_changes"`
	Summary     Summary             `json:"summary"`
	Changes     []Change            `json:"changes"`
	Checks      []Check             `json:"checks"`
	Stranded    []Backlog           `json:"stranded"`
	Previews    []preview.Pipeline  `json:"previews,omitempty"`
	Diagnostics []schema.Diagnostic `json:"diagnostics"`
}

// WriteJSON writes the plan, diagnostics included, as one document.
func (p *Plan) WriteJSON(w io.Writer) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(document{
		Version:     documentVersion,
		OK:          !p.Diagnostics.HasErrors(),
		HasChanges:  p.HasChanges(),
		Summary:     p.Summary(),
		Changes:     neverNull(p.Changes),
		Checks:      neverNull(p.Checks),
		Stranded:    neverNull(p.Stranded),
		Previews:    p.Previews,
		Diagnostics: neverNull(p.diagnostics()),
	})
}

func neverNull[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (p *Plan) diagnostics() (all []schema.Diagnostic) {
	for _, d := range p.Diagnostics {
		all = append(all, p.config.Describe(d))
	}
	return all
}
