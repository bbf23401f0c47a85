package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kayak/internal/state"
	"kayak/plan"
	"kayak/plan/baseline"
	"kayak/plan/preview"
	"kayak/schema"
)

// exitChanges is that of a plan with changes, under --detailed-exitcode.
const exitChanges exitCode = 2

type planFlags struct {
	*commonFlags
	// The baselines are nil unless given: one that a script leaves empty is an error.
	against, againstRef *string
	offline, strict     bool
	detailedExitCode    bool
	json, markdown      bool
	preview             int
}

func newPlanCommand(common *commonFlags) *cobra.Command {
	f := planFlags{commonFlags: common}
	cmd := &cobra.Command{
		Use:   "plan [DIR]",
		Short: "Check the declarations and show what applying them would change",
		Long: "Check that the declarations in DIR would work, and show how they differ from\n" +
			"those last applied. It writes nothing, and is safe beside a running apply.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDir,
		RunE:              func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), dirArg(args)) },
	}
	flags := cmd.Flags()
	flags.Func("against", "compare with the declarations in `DIR`", func(s string) error { f.against = &s; return nil })
	flags.Func("against-ref", "compare with the declarations at the git commit `REF`", func(s string) error { f.againstRef = &s; return nil })
	flags.BoolVar(&f.offline, "offline", false, "use no secrets, data disk or network, and leave what needs them unverified")
	flags.BoolVar(&f.strict, "strict", false, "fail on anything unverified")
	flags.BoolVar(&f.detailedExitCode, "detailed-exitcode", false, "exit with 0 for no changes, 1 for an error and 2 for changes")
	flags.BoolVar(&f.json, "json", false, "print one JSON document")
	flags.BoolVar(&f.markdown, "markdown", false, "print a comment for a pull request")
	flags.IntVar(&f.preview, "preview", 0, "show what the first `N` input rows of each pipeline would become, and where")
	cobra.CheckErr(cmd.MarkFlagDirname("against"))
	return cmd
}

func (f *planFlags) run(ctx context.Context, dir string) error {
	if f.json && f.markdown {
		return errors.New("--json and --markdown each take all of standard output: pass only one")
	}
	if f.preview < 0 || f.preview > preview.MaxRows {
		return fmt.Errorf("--preview takes a number of rows from 1 to %d", preview.MaxRows)
	}
	// Parsing makes much garbage, and the process is about to end.
	debug.SetGCPercent(400)
	opts := f.schemaOptions()
	opts.NoSecrets = f.offline
	cfg, diags := schema.Load(dir, opts)
	var against *schema.Config
	if !diags.HasErrors() {
		var more hcl.Diagnostics
		against, more = f.baseline(ctx, dir, opts)
		diags = append(diags, more...)
	}
	p := plan.Refused(cfg)
	if !diags.HasErrors() {
		p = plan.Make(ctx, cfg, plan.Options{
			Sandbox: f.sandbox(dir), State: state.Dir(f.stateDir),
			Against: against, Offline: f.offline, Strict: f.strict, Preview: f.preview, Stdin: pipedStdin(),
		})
	}
	p.Diagnostics = append(diags, p.Diagnostics...)

	err := f.write(p)
	cfg.WriteDiagnostics(os.Stderr, p.Diagnostics, f.color(os.Stderr))
	switch {
	case err != nil:
		return err
	case p.Diagnostics.HasErrors():
		return exitError
	case f.detailedExitCode && p.HasChanges():
		return exitChanges
	}
	return nil
}

// pipedStdin returns nil for a terminal, where nobody expects plan to wait for rows.
func pipedStdin() io.Reader {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return os.Stdin
}

// baseline returns nil for the declarations last applied.
func (f *planFlags) baseline(ctx context.Context, dir string, opts schema.Options) (cfg *schema.Config, diags hcl.Diagnostics) {
	var err error
	switch {
	case f.against != nil && f.againstRef != nil:
		err = errors.New("--against and --against-ref each name a baseline: pass only one")
	case f.against != nil:
		cfg, diags, err = baseline.FromDir(*f.against, dir, opts)
	case f.againstRef != nil:
		cfg, diags, err = baseline.FromRef(ctx, *f.againstRef, dir, opts)
	}
	if err != nil {
		return nil, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Cannot read the baseline", Detail: err.Error()}}
	}
	if f.strict {
		for _, d := range diags {
			d.Severity = hcl.DiagError
		}
	}
	return cfg, diags
}

func (f *planFlags) write(p *plan.Plan) error {
	switch {
	case f.json:
		return p.WriteJSON(os.Stdout)
	case f.markdown:
		return p.WriteMarkdown(os.Stdout)
	case len(p.Checks) == 0:
		return nil // nothing was planned, and standard error says why
	}
	return p.WriteText(os.Stdout, f.color(os.Stdout))
}
