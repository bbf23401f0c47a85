package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"kayak/apply/status"
	"kayak/internal/state"
)

func newStatusCommand(flags *commonFlags) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show how each pipeline fares, and the last reload's result",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			report, err := status.Read(state.Dir(flags.stateDir))
			if !asJSON {
				fmt.Print(report.Text())
				return err
			}
			out := json.NewEncoder(os.Stdout)
			out.SetIndent("", "  ")
			return errors.Join(err, out.Encode(report))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON document")
	return cmd
}
