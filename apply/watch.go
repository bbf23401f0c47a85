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
	for asked := false; ; {
		if stale := seen.Stale(); stale || asked {
			cfg, diags, ok := r.loadSettled(ctx, stale)
			if !ok {
				return
			}
			if seen, again = cfg, nil; stale {
				pauses.Reset()
			}
			if mayPass := r.edit(ctx, cfg, diags); mayPass {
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

// loadSettled reads the declarations once they have stopped changing.
func (r *reconciler) loadSettled(ctx context.Context, changing bool) (*schema.Config, hcl.Diagnostics, bool) {
	for ; ctx.Err() == nil; changing = true {
		began := time.Now()
		cfg, diags := schema.Load(r.opts.Dir, r.opts.Schema)
		if changing {
			retry.Sleep(ctx, settle-time.Since(began))
		}
		if !cfg.Stale() {
			return cfg, diags, ctx.Err() == nil
		}
	}
	return nil, nil, false
}

// edit plans cfg and applies it, or refuses it whole. It reports whether a
// refusal has a cause outside the files, which may pass.
func (r *reconciler) edit(ctx context.Context, cfg *schema.Config, diags hcl.Diagnostics) (mayPass bool) {
	if diags.HasErrors() {
		r.refuse(cfg, diags)
		return false
	}
	p := r.plan(ctx, cfg)
	if diags = append(diags, p.Diagnostics...); ctx.Err() != nil || cfg.Stale() {
		return true // overtaken by a stop or a later edit
	} else if diags.HasErrors() {
		r.refuse(cfg, diags)
		return true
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
