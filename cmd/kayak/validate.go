package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newValidateCommand(flags *commonFlags) *cobra.Command {
	return &cobra.Command{
		Use:   "validate [DIR]",
		Short: "Check the syntax, types and references of the declarations",
		Long: "Check the syntax, types and references of the declarations in DIR.\n" +
			"It needs no flag, secret or network, and writes nothing.",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts := flags.schemaOptions()
			opts.NoSecrets, opts.UnsetVars = true, true
			if _, err := flags.load(dirArg(args), opts); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "The declarations are valid.")
			return err
		},
	}
}
