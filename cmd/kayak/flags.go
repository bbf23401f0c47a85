package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kayak/internal/sandbox"
)

// commonFlags are those that every command takes.
type commonFlags struct {
	dataDir  string
	stateDir string
	vars     []string
	varFiles []string
	noColor  bool
}

func (f *commonFlags) register(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&f.dataDir, "data-dir", "", "the directory `PATH` that file outputs may write under")
	flags.StringVar(&f.stateDir, "state-dir", ".kayak", "the directory `PATH` of checkpoints, staged parts and rejects")
	flags.StringArrayVar(&f.vars, "var", nil, "set a variable, as `NAME=VALUE`")
	flags.StringArrayVar(&f.varFiles, "var-file", nil, "set variables from the HCL file at `PATH`")
	flags.BoolVar(&f.noColor, "no-color", false, "print no colours")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		// An unset shell variable would otherwise start every pipeline afresh.
		if f.stateDir == "" {
			return errors.New("--state-dir is empty: name a directory, or leave the flag out for .kayak")
		}
		return nil
	}
}

// color reports whether to print colours to out.
func (f *commonFlags) color(out *os.File) bool {
	return !f.noColor && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(out.Fd()))
}

func (f *commonFlags) sandbox(declarations string) sandbox.Sandbox {
	return sandbox.Sandbox{DataDir: f.dataDir, StateDir: f.stateDir, Declarations: declarations}
}

// completeDir has the shell offer directories.
var completeDir = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

// dirArg returns the DIR that a command was given.
func dirArg(args []string) string {
	if len(args) == 0 {
		return "."
	}
	return args[0]
}
