package apply

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/retry"
	"kayak/internal/state"
	"kayak/plan"
	"kayak/schema"
)

const (
	// settle is how long the files must keep their content before an edit
	// counts as saved: an editor or git may take several steps.
	settle = 250 * time.Millisecond
	// glance spaces out looks at a directory where other files are busy.
	glance = 100 * time.Millisecond
	// poll is the net under notices from the file system.
	poll = 2 * time.Second
)

// watch reconciles each saved edit until ctx ends, or no pipeline can run.
func (r *reconciler) watch(ctx context.Context) {
	notices := r.host.hub.Subscribe()
	defer notices.Close()
	ticker := time.NewTicker(poll)
	defer ticker.Stop()
	var (
		seen   = r.host.config.Load() // the latest that was read, good or bad
		pauses = retry.NewBackOff()
		again  <-chan time.Time // when to try a refused edit again
	)
	notices.Watch(watchedDirs(seen))
	for asked := false; ctx.Err() == nil; {
		if stale := seen.Stale(); stale || asked {
			var settled time.Time
			if stale {
				settled = time.Now().Add(settle)
				pauses.Reset()
			}
			cfg, diags := schema.Load(r.opts.Dir, r.opts.Schema)
			if seen, again = cfg, nil; r.edit(ctx, cfg, diags, settled) {
				again = time.After(time.Second + pauses.NextBackOff())
			}
			notices.Watch(watchedDirs(seen))
			asked = false
			continue
		}
		if r.unmoved != nil && again == nil {
			again = time.After(time.Second + pauses.NextBackOff())
		}
		select {
		case <-notices.Wake():
			notices.Take()
			if !seen.Stale() {
				retry.Sleep(ctx, glance)
			}
		case <-ticker.C:
			notices.Watch(watchedDirs(seen))
		case <-again:
			asked = true
		case <-r.opts.Reload:
			asked = true
			r.setReload(nil) // so that the result is printed, even if it is the same
		case <-r.ended:
			if r.beyondHelp() {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// watchedDirs returns the directories in which a change may change cfg. For a
// symbolic link they are both its own and its target's.
func watchedDirs(cfg *schema.Config) []string {
	dirs := []string{cfg.Dir}
	for _, source := range cfg.Sources {
		dirs = append(dirs, filepath.Dir(source.Path))
		if target, err := filepath.EvalSymlinks(source.Path); err == nil {
			dirs = append(dirs, filepath.Dir(target))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// edit plans cfg and, if the files still hold it once they have settled, applies
// it or refuses it whole. It reports whether to try again: a refusal may have a
// cause outside the files.
func (r *reconciler) edit(ctx context.Context, cfg *schema.Config, diags hcl.Diagnostics, settled time.Time) (again bool) {
	var p *plan.Plan
	if !diags.HasErrors() {
		p = r.plan(ctx, cfg)
		diags = append(diags, p.Diagnostics...)
	}
	if retry.Sleep(ctx, time.Until(settled)); ctx.Err() != nil || cfg.Stale() {
		return true // overtaken by a stop or a later edit
	} else if diags.HasErrors() {
		r.refuse(cfg, diags)
		return p != nil
	}
	if err := r.reconcile(ctx, cfg, p); err != nil {
		r.refuse(cfg, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Cannot apply the edit", Detail: err.Error()}})
		return true
	}
	r.opts.Logs.diagnose(cfg, diags)
	r.show(p)
	r.setReload(&state.Reload{Time: time.Now().UTC(), Applied: true})
	r.host.log.Info("reloaded", "changed", p.HasChanges())
	return false
}

// refuse reports why an edit changes nothing, unless that is known already.
func (r *reconciler) refuse(cfg *schema.Config, diags hcl.Diagnostics) {
	var text strings.Builder
	cfg.WriteDiagnostics(&text, diags, false)
	reason := r.host.redact(strings.TrimSpace(text.String()))
	if r.reload == nil || r.reload.Error != reason {
		r.host.log.Error("refused an edit; the last good declarations keep running")
		r.opts.Logs.diagnose(cfg, diags)
	}
	r.setReload(&state.Reload{Time: time.Now().UTC(), Error: reason})
}

func (r *reconciler) setReload(result *state.Reload) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reload = result
}

// beyondHelp reports whether every declared pipeline has stopped for want of repair.
func (r *reconciler) beyondHelp() bool {
	pipelines := r.host.config.Load().Pipelines
	for _, p := range pipelines {
		if runner := r.runners[p.Name]; runner == nil || !errors.Is(runner.failure(), state.ErrNeedsRepair) {
			return false
		}
	}
	return len(pipelines) > 0
}
