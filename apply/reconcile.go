package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"kayak/apply/monitor"
	httpinput "kayak/inputs/http"
	"kayak/internal/state"
	"kayak/internal/wake"
	"kayak/plan"
	"kayak/schema"
)

// reconciler makes what runs match what is declared. One goroutine drives it.
type reconciler struct {
	opts    Options
	host    *host
	lock    io.Closer
	targets targets
	ended   wake.Signal // sent when a runner ends
	unmoved error       // why a renamed pipeline does not run, until a reload succeeds

	mu      sync.Mutex // for the reporter, which only reads these
	runners map[string]*runner
	reload  *state.Reload
}

func newReconciler(opts Options) (*reconciler, error) {
	h, err := newHost(opts)
	if err != nil {
		return nil, err
	}
	r := &reconciler{opts: opts, host: h, ended: wake.New(), runners: map[string]*runner{}}
	h.monitor = monitor.New(r.report)
	return r, nil
}

func (r *reconciler) close() {
	r.targets.closeExcept(nil)
	r.host.hub.Close()
	r.host.monitor.Close()
	if r.lock != nil {
		r.lock.Close()
	}
}

// start writes nothing until the declarations have passed every check.
func (r *reconciler) start(ctx context.Context) error {
	if pid, running := r.opts.State.Holder(); running {
		return r.opts.State.InUse(pid)
	}
	if r.opts.Listen != "" {
		address, err := r.host.monitor.Listen(r.opts.Listen)
		if err != nil {
			return err
		}
		r.host.log.Info("serving metrics", "address", address.String())
	}
	cfg, diags := schema.Load(r.opts.Dir, r.opts.Schema)
	var p *plan.Plan
	if !diags.HasErrors() {
		p = r.plan(ctx, cfg)
		diags = append(diags, p.Diagnostics...)
	}
	r.opts.Logs.diagnose(cfg, diags)
	if diags.HasErrors() {
		return ErrRefused
	}
	r.show(p)
	r.host.config.Store(cfg)

	var err error
	if r.lock, err = r.host.state.Lock(); err != nil {
		return err
	}
	return r.reconcile(ctx, cfg, p)
}

func (r *reconciler) plan(ctx context.Context, cfg *schema.Config) *plan.Plan {
	return plan.Make(ctx, cfg, plan.Options{
		Sandbox: r.opts.Sandbox, State: r.opts.State, Once: r.opts.Once, Applying: true, Running: r.host.config.Load(),
	})
}

// show prints a plan. Nobody need be listening for the pipelines to run.
func (r *reconciler) show(p *plan.Plan) { _ = p.WriteText(r.opts.Plans, r.opts.Plans.Color) }

// reconcile puts a checked edit into effect. All that can fail comes first,
// so that an error leaves what runs untouched.
func (r *reconciler) reconcile(ctx context.Context, cfg *schema.Config, p *plan.Plan) error {
	next, err := r.targets.with(ctx, cfg)
	if err != nil {
		return err
	}
	changes := r.changes(cfg, next)
	ports, err := r.prepare(cfg, p, changes)
	if err != nil {
		return err
	}

	ports.Commit()
	r.suspend(changes)
	r.host.config.Store(cfg)
	r.move(cfg.Moves, changes)
	r.launch(changes)
	r.targets.closeExcept(next)
	r.targets = next
	return nil
}

// changes returns, by name, the runners to start in place of any that run.
func (r *reconciler) changes(cfg *schema.Config, next targets) map[string]*runner {
	wanted := make(map[string]*schema.Pipeline)
	for _, name := range r.undeclared() {
		wanted[name] = &schema.Pipeline{}
	}
	for _, p := range cfg.Pipelines {
		wanted[p.Name] = p
	}
	changes := make(map[string]*runner)
	for name, declared := range wanted {
		if old := r.runners[name]; old == nil || old.outdated(declared, next) {
			changes[name] = &runner{host: r.host, name: name, declared: declared, targets: next}
		}
	}
	for _, m := range cfg.Moves {
		if changes[m.To] != nil {
			changes[m.From] = nil // ended, and not replaced
		}
	}
	return changes
}

// undeclared returns the pipelines that may have parts to finish even if they
// are not declared.
func (r *reconciler) undeclared() []string {
	if r.targets != nil {
		return slices.Collect(maps.Keys(r.runners))
	}
	var names []string
	checkpoints, err := r.host.state.Checkpoints()
	if err != nil {
		r.host.log.Warn("cannot read the state of a pipeline that is not declared", "error", err)
	}
	for _, c := range checkpoints {
		if slices.ContainsFunc(c.Outputs, func(o state.Output) bool { return len(o.Open)+len(o.Closed) > 0 }) {
			names = append(names, c.Pipeline)
		}
	}
	return names
}

// outdated reports whether r must give way to a runner of declared.
func (r *runner) outdated(declared *schema.Pipeline, next targets) bool {
	if !r.declared.Equal(declared) || errors.Is(r.failure(), state.ErrNeedsRepair) {
		return true
	}
	// The backlog of a removed output follows its connection too.
	c := r.tally.checkpoint()
	return c != nil && slices.ContainsFunc(c.Outputs, func(o state.Output) bool {
		return len(o.Closed) > 0 && r.targets[o.Connection] != next[o.Connection]
	})
}

// prepare creates directories, binds ports and records the edit.
func (r *reconciler) prepare(cfg *schema.Config, p *plan.Plan, changes map[string]*runner) (*httpinput.Change, error) {
	ports, err := r.host.servers.Prepare(cfg)
	if err != nil {
		return nil, err
	}
	if err = r.createDirectories(changes); err == nil {
		err = p.Record(r.host.state)
	}
	if err != nil {
		ports.Abandon()
	}
	return ports, err
}

func (r *reconciler) createDirectories(changes map[string]*runner) error {
	for _, c := range changes {
		if c == nil {
			continue
		}
		for _, place := range c.targets.places(c.declared) {
			dir, err := r.host.sandbox.Open(place.Root, place.Dir)
			if err != nil {
				return err
			}
			dir.Close()
		}
	}
	return nil
}

// suspend ends the runners that are to be replaced. None waits for a destination.
func (r *reconciler) suspend(changes map[string]*runner) {
	var ending []*runner
	for name := range changes {
		if old := r.runners[name]; old != nil {
			old.suspend()
			ending = append(ending, old)
		}
	}
	for _, old := range ending {
		<-old.done
	}
}

// move gives renamed pipelines their state. One that cannot have it does not
// start, since it would land every row again.
func (r *reconciler) move(moves []schema.Move, changes map[string]*runner) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unmoved = nil
	for _, m := range moves {
		if next, ok := changes[m.From]; ok && next == nil {
			delete(changes, m.From) // it has been suspended, and is not replaced
		}
		if changes[m.To] == nil {
			continue
		}
		if err := r.host.state.Move(m.From, m.To); err != nil {
			r.host.log.Error("cannot move a pipeline's state, so it does not run", "from", m.From, "to", m.To, "error", err)
			r.unmoved = fmt.Errorf("pipeline.%s did not run, since its state cannot be moved: %w", m.To, err)
			delete(changes, m.To)
			continue
		}
		if old := r.runners[m.From]; old != nil {
			r.runners[m.To] = old
			delete(r.runners, m.From)
		}
	}
}

func (r *reconciler) launch(changes map[string]*runner) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, next := range changes {
		next.succeed(r.runners[name])
		r.runners[name] = next
		next.start(r.ended.Send)
	}
}

// succeed carries on from the pipeline's previous runner, which may be nil.
// An edit rewinds no input, unless all that the pipeline does is to replace
// whole files from files, where reading them again repeats nothing.
func (r *runner) succeed(old *runner) {
	if old == nil {
		r.run, r.tally = r.host.run, new(tally)
		return
	}
	r.run, r.tally, r.midway = old.run, old.tally, true
	outputs, inputs := r.declared.Outputs, r.declared.Inputs
	if len(outputs) > 0 && len(only[*schema.SingleFileOutput](outputs)) == len(outputs) && len(only[*schema.FileInput](inputs)) == len(inputs) {
		r.run, r.midway = state.NewID(), false
	}
}
