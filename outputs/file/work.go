package file

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kayak/internal/disk"
)

// WorkName returns the name of the work file of the object id. It starts with
// a dot and has no ending, so that readers of the directory pass it over.
func (d Destination) WorkName(id string) string { return disk.WorkPrefix + d.Owner + "-" + id }

// In calls do with the directory dir under the root.
func (d Destination) In(dir string, do func(*os.Root) error) error {
	root, err := d.Sandbox.Open(d.Root, dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = do(root)
	// Errors of an os.Root give names without their directory.
	if e, ok := errors.AsType[*fs.PathError](err); ok && !filepath.IsAbs(e.Path) {
		e.Path = filepath.Join(root.Name(), e.Path)
	}
	return err
}

// Sweep removes the owner's work files from dir, except those of the objects
// that keep reports. A crash leaves such files behind.
func (d Destination) Sweep(dir string, keep func(id string) bool) error {
	if _, err := os.Stat(filepath.Join(d.Root, dir)); err != nil {
		return disk.IgnoreMissing(err)
	}
	return d.In(dir, func(root *os.Root) error {
		f, err := root.Open(".")
		if err != nil {
			return err
		}
		defer f.Close()
		for {
			names, err := f.Readdirnames(1024)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			for _, name := range names {
				if id, ours := strings.CutPrefix(name, d.WorkName("")); ours && !keep(id) {
					if err := root.Remove(name); err != nil {
						return err
					}
				}
			}
		}
	})
}
