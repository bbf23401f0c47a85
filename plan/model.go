package plan

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"kayak/plan/preview"
	"kayak/schema"
)

// Plan is what applying a set of declarations would do, and whether it would
// work. Every view is drawn from it, and nothing exported in it is secret.
type Plan struct {
	// Changes are those of the connections, then those of the pipelines.
	Changes []Change
	Checks  []Check
	// Stranded are the backlogs that nothing declared would publish.
	Stranded []Backlog
	// Previews are those of all pipelines, if Options ask for them.
	Previews []preview.Pipeline
	// Diagnostics with an error in them mean that the plan must be refused.
	Diagnostics hcl.Diagnostics

	config *schema.Config
}

// Action is what happens to a block or a setting.
type Action string

// The actions.
const (
	Add     Action = "add"
	Update  Action = "change"
	Destroy Action = "destroy"
)

// Change is the difference in one block.
type Change struct {
	Address string `json:"address"`
	Action  Action `json:"action"`
	// MovedFrom is the address that a moved pipeline had.
	MovedFrom string          `json:"moved_from,omitempty"`
	Settings  []SettingChange `json:"settings,omitempty"`
	// Blocks are a pipeline's changed inputs and outputs.
	Blocks  []Change `json:"blocks,omitempty"`
	Effects []Effect `json:"effects,omitempty"`

	old, new *block // either is nil if the block is absent there
}

// SettingChange is the difference in one attribute. Values are written as HCL,
// or are "(sensitive value)" or "(not known)".
type SettingChange struct {
	Name      string `json:"name"`
	Action    Action `json:"action"`
	Old       string `json:"old,omitempty"`
	New       string `json:"new,omitempty"`
	Sensitive bool   `json:"sensitive,omitempty"`
}

// Effect is one thing that a change means for a pipeline's data.
type Effect struct {
	Kind    EffectKind `json:"kind"`
	Message string     `json:"message"`
	Bytes   int64      `json:"bytes,omitempty"` // to be read, or in the backlog
}

// EffectKind sorts effects for programs.
type EffectKind string

// The kinds of effect.
const (
	Restarts        EffectKind = "restarts"
	Resumes         EffectKind = "resumes"
	Stops           EffectKind = "stops"
	Reads           EffectKind = "reads"
	NewRowsOnly     EffectKind = "new_rows_only"
	ClosesPart      EffectKind = "closes_part"
	Replaces        EffectKind = "replaces"
	UsesConnection  EffectKind = "connection_changed"
	BacklogDrains   EffectKind = "backlog_drains"
	BacklogFollows  EffectKind = "backlog_follows"
	BacklogStranded EffectKind = "backlog_stranded"
)

// Status is how a check ended.
type Status string

// The ends of a check.
const (
	OK         Status = "ok"
	Failed     Status = "failed"
	Unverified Status = "unverified"
)

// Check is the verdict on one path, address or credential.
type Check struct {
	// Address is that of the block, such as pipeline.orders.input.file.app, or
	// "state" for the state directory.
	Address string `json:"address"`
	// Subject is what was checked: root, path, listen, topics, credential or directory.
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
}

// Backlog is the rows that an output has taken and not yet published.
type Backlog struct {
	Pipeline string `json:"pipeline"`
	Output   string `json:"output"`
	// Connection is the one that it was last declared with.
	Connection string `json:"connection"`
	Parts      int64  `json:"parts"`
	Rows       int64  `json:"rows"`
	Bytes      int64  `json:"bytes"`
}

// Summary counts changed connections and pipelines.
type Summary struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
}

// HasChanges reports whether the declarations differ from the baseline.
func (p *Plan) HasChanges() bool { return len(p.Changes) > 0 }

// Summary counts the changes.
func (p *Plan) Summary() Summary {
	is := func(a Action) func(Change) bool { return func(c Change) bool { return c.Action == a } }
	return Summary{count(p.Changes, is(Add)), count(p.Changes, is(Update)), count(p.Changes, is(Destroy))}
}

// Refused returns an empty plan of declarations that could not be planned, so
// that every view can show the Diagnostics that the caller gives it.
func Refused(cfg *schema.Config) *Plan { return &Plan{config: cfg} }

func count[T any](all []T, match func(T) bool) (n int) {
	for _, v := range all {
		if match(v) {
			n++
		}
	}
	return n
}

// touches reports whether the connection or pipeline at an address is among the changes.
func (p *Plan) touches(address string) bool {
	_, found := slices.BinarySearchFunc(p.Changes, address, func(c Change, a string) int { return strings.Compare(c.Address, a) })
	return found
}
