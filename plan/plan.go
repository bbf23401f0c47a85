// Package plan works out what applying a set of declarations would change, and
// checks that it would work. Only Plan.Record writes anything.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"kayak/inputs/file"
	"kayak/internal/parallel"
	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/plan/preview"
	"kayak/schema"
)

// Options say what to plan against, and how far to check.
type Options struct {
	Sandbox sandbox.Sandbox
	State   state.Dir
	// Against is the baseline, in place of the declarations last applied.
	Against *schema.Config

	// Offline leaves unverified whatever needs a data disk or the network.
	Offline bool
	// Once checks for a run that ends with its inputs.
	Once bool
	// Strict makes an error of each unverified check.
	Strict bool
	// Preview is how many rows of each pipeline to preview. Stdin may be nil.
	Preview int
	Stdin   io.Reader

	// Applying says that the caller holds the state directory, and will run the
	// plan. A store that cannot be reached is then only a warning if it has been
	// applied before.
	Applying bool
	// Running is set on a reload, and is the baseline. Only the pipelines that
	// differ from it are checked, and only the stores that are new to it.
	Running *schema.Config
}

// planner is the work of one call of Make.
type planner struct {
	Options
	cfg  *schema.Config
	plan *Plan
	said map[remark]bool

	wd       workDir
	key      state.Key
	baseline *state.Applied
	// lastApplied returns what the state directory has recorded, if anything.
	lastApplied func() (*state.Applied, error)
	// checkpoints are by pipeline name, as they will be after the moves.
	checkpoints map[string]*state.Checkpoint

	// checked are the pipelines that get live checks.
	checked        []*schema.Pipeline
	found          map[*schema.FileInput]file.Found
	partitionGlobs func() []string
	listings       memo[[]fs.DirEntry]
}

// Make plans cfg, which must have loaded without errors. All that stands in the
// way of applying it is in the plan's Diagnostics.
func Make(ctx context.Context, cfg *schema.Config, opts Options) *Plan {
	opts.Sandbox = opts.Sandbox.Frozen()
	p := &planner{
		Options:     opts,
		cfg:         cfg,
		wd:          newWorkDir(),
		plan:        &Plan{config: cfg},
		lastApplied: sync.OnceValues(opts.State.Applied),
		said:        map[remark]bool{},
		checked:     touched(cfg, opts.Running),
	}
	p.partitionGlobs = sync.OnceValue(p.globsWithValues)
	declared := p.readState()
	movedFrom := p.followMoves()
	p.plan.Changes = diff(p.baseline, declared, movedFrom)

	p.warnOfSlips(declared)

	stores, clusters := p.probeStores(ctx), p.probeClusters(ctx)
	p.surveyInputs()
	p.runChecks(stores, clusters)

	places := p.places()
	p.refuseCollisions(places)
	p.refuseLoops(places)
	p.refuseRenames()
	p.warnOfFreshState(places, stores)

	p.describeEffects()
	p.findStranded()
	if p.Preview > 0 {
		p.preview(ctx)
	}
	return p.plan
}

func (p *planner) preview(ctx context.Context) {
	opts := preview.Options{Rows: p.Preview, Stdin: p.Stdin, Offline: p.Offline, StateDir: p.realPath(string(p.State)), Redact: p.cfg.Redact}
	p.plan.Previews = make([]preview.Pipeline, len(p.cfg.Pipelines))
	parallel.For(len(p.cfg.Pipelines), func(i int) {
		pl := p.cfg.Pipelines[i]
		p.plan.Previews[i] = preview.Make(ctx, pl, cmp.Or(p.checkpoints[pl.Name], new(state.Checkpoint)), opts)
	})
}

// warnOfSlips points out what is valid, and seldom meant.
func (p *planner) warnOfSlips(declared *state.Applied) {
	if len(p.cfg.Pipelines) == 0 {
		p.warn(hcl.Range{}, "No pipelines", "The declarations have no pipeline, so no row would be read. Check that no file was saved empty.")
	}
	if was, now := p.baseline.WorkDir, declared.WorkDir; was != "" && now != "" && p.realPath(was) != p.realPath(now) {
		p.warn(hcl.Range{}, "Another working directory", fmt.Sprintf(
			"Relative paths started at %s when last applied, and now start at %s, so they may name other files. Run kayak from there, or write the paths in full.", was, now))
	}
}

// Record stores the plan's declarations as the baseline of later plans.
func (p *Plan) Record(dir state.Dir) error {
	key, err := dir.CreateKey()
	if err != nil {
		return fmt.Errorf("create the state directory's key: %w", err)
	}
	return dir.SaveApplied(*snapshot(p.config, key))
}

// touched returns the pipelines of cfg that would have to start.
func touched(cfg, running *schema.Config) []*schema.Pipeline {
	if running == nil {
		return cfg.Pipelines
	}
	return slices.DeleteFunc(slices.Clone(cfg.Pipelines), func(pl *schema.Pipeline) bool {
		before := running.Pipeline(pl.Name)
		return before != nil && before.Equal(pl)
	})
}

// remark makes one cause one diagnostic, however many pipelines run into it.
type remark struct {
	at     hcl.Range
	detail string
}

// refuse adds an error. at may be the zero range.
func (p *planner) refuse(at hcl.Range, summary, detail string) {
	p.diagnose(hcl.DiagError, at, summary, detail)
}

func (p *planner) warn(at hcl.Range, summary, detail string) {
	p.diagnose(hcl.DiagWarning, at, summary, detail)
}

func (p *planner) diagnose(severity hcl.DiagnosticSeverity, at hcl.Range, summary, detail string) {
	if p.said[remark{at, detail}] {
		return
	}
	p.said[remark{at, detail}] = true
	d := &hcl.Diagnostic{Severity: severity, Summary: summary, Detail: p.cfg.Redact(detail)}
	if at.Filename != "" {
		d.Subject = &at
	}
	p.plan.Diagnostics = append(p.plan.Diagnostics, d)
}

// within names an input or an output in full.
func within(pl *schema.Pipeline, b *schema.Block) string { return pl.Address() + "." + b.Address() }
