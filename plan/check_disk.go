package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"kayak/internal/sandbox"
	"kayak/schema"
)

// diskChecks judges file connections and their outputs.
type diskChecks struct {
	sandbox sandbox.Sandbox
	offline bool
	// sources are the files that the declarations were read from.
	sources []os.FileInfo
	roots   memo[verdict]
	dirs    memo[verdict]
}

func (p *planner) newDiskChecks() *diskChecks {
	d := &diskChecks{sandbox: p.Sandbox, offline: p.Offline}
	for _, source := range p.cfg.Sources {
		if info, err := os.Stat(source.Path); err == nil {
			d.sources = append(d.sources, info)
		}
	}
	return d
}

func (d *diskChecks) root(conn *schema.FileConnection, used bool) verdict {
	switch {
	case d.sandbox.DataDir == "" && d.offline:
		return offline
	case d.sandbox.DataDir == "" && !used:
		return unverified("no output uses it, and there is no --data-dir")
	}
	return d.roots.get(conn.Root, func() verdict {
		const unwritable = "Root is not writable"
		root, err := d.sandbox.Root(conn.Root)
		switch {
		case errors.Is(err, sandbox.ErrNoDataDir):
			return failed("No data directory", fmt.Errorf("%w: pass one that holds the root %s", err, conn.Root))
		case err != nil:
			return d.refusal(err, conn.Root, "Root outside the sandbox", unwritable)
		}
		return d.writable(root, conn.Root, unwritable)
	})
}

func (d *diskChecks) output(conn *schema.FileConnection, out schema.Output) verdict {
	const outside, unwritable = "Output path outside the sandbox", "Output path is not writable"
	_, path := out.Target()
	dir := outputDir(out)
	shown := filepath.Join(conn.Root, path)
	if isFixed(out) && d.isSource(shown) {
		return failed("Output would overwrite a declaration", fmt.Errorf("%s is a declaration, var file or secret file: choose another path", shown))
	}
	if d.root(conn, true).status == Failed {
		return verdict{status: Failed, detail: "see " + conn.Address()}
	}
	box := d.sandbox
	if box.DataDir == "" {
		// Offline, the inner layer can still be checked.
		box.DataDir = "/"
	}
	realDir, err := box.Dir(conn.Root, dir)
	if err != nil {
		return d.refusal(err, filepath.Join(conn.Root, dir), outside, unwritable)
	}
	if !isFixed(out) {
		return d.writable(realDir, shown, unwritable)
	}
	if _, err := box.Dir(conn.Root, path); err != nil {
		return d.refusal(err, filepath.Dir(shown), outside, unwritable)
	}
	if v := d.writable(realDir, filepath.Dir(shown), unwritable); v.status != OK {
		return v
	}
	_, appends := out.(*schema.RollingFileOutput)
	switch exists, err := writableFile(filepath.Join(realDir, filepath.Base(path)), appends); {
	case err != nil:
		return failed(unwritable, err)
	case !exists:
		return passed(shown + " will be created")
	case appends:
		return passed(shown + " will be appended to")
	}
	return passed(shown + " will be replaced")
}

// refusal words an error of the sandbox. That may only have failed to look at
// dir, and then the reason is a better answer.
func (d *diskChecks) refusal(err error, dir, outside, unwritable string) verdict {
	if _, isSystem := errors.AsType[syscall.Errno](err); !isSystem {
		return failed(outside, err)
	}
	if v := d.writable(dir, dir, unwritable); v.status != OK {
		return v
	}
	return failed(unwritable, err)
}

// writable judges the directory at a real path, which the user knows as shown.
func (d *diskChecks) writable(dir, shown, summary string) verdict {
	if d.offline {
		return offline
	}
	return d.dirs.get(strings.Join([]string{dir, shown, summary}, "\x00"), func() verdict {
		exists, err := writableDir(dir)
		if err != nil {
			return failed(summary, err)
		}
		return passed(describeDir(shown, exists))
	})
}

func (d *diskChecks) isSource(path string) bool {
	if info, err := os.Stat(path); err == nil {
		for _, source := range d.sources {
			if os.SameFile(info, source) {
				return true
			}
		}
	}
	return false
}

func describeDir(dir string, exists bool) string {
	if exists {
		return dir + " is writable"
	}
	return dir + " will be created"
}
