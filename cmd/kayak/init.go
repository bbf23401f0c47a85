package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"kayak/examples"
	"kayak/schema"
)

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "init [DIR]",
		Short:             "Write a local example with sample rows",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDir,
		RunE: func(_ *cobra.Command, args []string) error {
			dir := dirArg(args)
			if err := writeExample(dir); err != nil {
				return err
			}
			fmt.Printf("Wrote an example in %s. Run it with:\n\n  kayak apply %s --once --data-dir dev_data\n", dir, shellescape.Quote(dir))
			return nil
		},
	}
}

// writeExample writes all of the example, or nothing.
func writeExample(dir string) error {
	const wayOut = "kayak init overwrites nothing, so give it a new directory"
	example, err := fs.Sub(examples.Quickstart, "quickstart")
	if err != nil {
		return err
	}
	entries, err := fs.ReadDir(example, ".")
	if err != nil {
		return err
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if _, err := os.Lstat(path); err == nil {
			return fmt.Errorf("%s exists: %s", path, wayOut)
		}
	}
	// A running apply would take the example for an edit.
	if files, err := schema.Files(dir); len(files) > 0 {
		return fmt.Errorf("%s has declarations already: %s", dir, wayOut)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.CopyFS(dir, example)
}
