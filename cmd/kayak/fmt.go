package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"kayak/internal/disk"
	"kayak/schema"
)

const exitUnformatted exitCode = 3

type fmtFlags struct{ check, diff bool }

func newFmtCommand(flags *commonFlags) *cobra.Command {
	var own fmtFlags
	cmd := &cobra.Command{
		Use:   "fmt [DIR]",
		Short: "Rewrite the declarations in the canonical layout",
		Long: "Rewrite the *.hcl files in DIR in the canonical layout, and list those that changed.\n" +
			"A file with a syntax error is reported and left alone.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			changed, config, diags := schema.Format(dirArg(args))
			config.WriteDiagnostics(cmd.ErrOrStderr(), diags, flags.color(os.Stderr))
			switch err := own.apply(cmd.OutOrStdout(), changed); {
			case err != nil:
				return err
			case diags.HasErrors():
				return exitError
			case own.check && len(changed) > 0:
				return exitUnformatted
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&own.check, "check", false, "change nothing, and exit with 3 if a file is not formatted")
	cmd.Flags().BoolVar(&own.diff, "diff", false, "show the changes, with possible credentials covered")
	return cmd
}

func (f fmtFlags) apply(out io.Writer, changed []schema.Reformatted) (errs error) {
	for _, file := range changed {
		if !f.check {
			if err := rewrite(file.Path, file.Data); err != nil {
				errs = errors.Join(errs, fmt.Errorf("rewrite %s: %w", file.Path, err))
				continue
			}
		}
		fmt.Fprintln(out, file.Path)
		if f.diff {
			before, after := file.Shown()
			fmt.Fprintf(out, "%s", diff.Diff("old/"+filepath.Base(file.Path), []byte(before), "new/"+filepath.Base(file.Path), []byte(after)))
		}
	}
	return errs
}

// rewrite replaces the content of the file that path leads to in one step, so
// that a running apply never reads half of it. The file keeps its mode, and
// its owner where that is allowed.
func rewrite(path string, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), disk.WorkPrefix+"fmt-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		_ = temp.Chown(int(stat.Uid), int(stat.Gid)) // only root may give a file away
	}
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(info.Mode().Perm()), disk.SyncClose(temp)); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
