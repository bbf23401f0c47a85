// Command kayak lands streams of events in files and S3, every row exactly once.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// exitCode is an error that has been reported already, or needs no words.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

const exitError exitCode = 1

func main() {
	err := newRootCommand().Execute()
	if err == nil {
		return
	}
	code, reported := errors.AsType[exitCode](err)
	if !reported {
		fmt.Fprintln(os.Stderr, "Error:", err)
		code = exitError
	}
	os.Exit(int(code))
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kayak",
		Short:         "Land streams of events in files and S3, every row exactly once",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see %s --help", err, cmd.CommandPath())
	})
	var flags commonFlags
	flags.register(root)
	root.AddCommand(
		newPlanCommand(&flags), newApplyCommand(&flags), newValidateCommand(&flags),
		newFmtCommand(&flags), newStatusCommand(&flags), newInitCommand(),
	)
	return root
}

// version is what the go command stamped on the binary: a tag or a commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
