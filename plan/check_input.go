package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/inputs/file"
	"kayak/internal/parallel"
	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/schema"
)

// mostListed is how many unreadable files one diagnostic names.
const mostListed = 5

// surveyInputs finds what the file inputs of the checked pipelines would read.
func (p *planner) surveyInputs() {
	if p.Offline {
		return
	}
	surveyor := file.Surveyor{StateDir: p.realPath(string(p.State))}
	surveys := make([][]file.Found, len(p.checked))
	parallel.For(len(p.checked), func(i int) {
		var cursors state.Cursors
		if c := p.checkpoints[p.checked[i].Name]; c != nil {
			cursors = c.Cursors
		}
		surveys[i] = surveyor.Survey(fileInputs(p.checked[i]), cursors)
	})
	p.found = make(map[*schema.FileInput]file.Found, len(p.checked))
	for _, survey := range surveys {
		for _, f := range survey {
			p.found[f.Input] = f
		}
	}
}

func fileInputs(pl *schema.Pipeline) (ins []*schema.FileInput) {
	for _, in := range pl.Inputs {
		if in, ok := in.(*schema.FileInput); ok {
			ins = append(ins, in)
		}
	}
	return ins
}

func (p *planner) checkFileInput(in *schema.FileInput) verdict {
	found, surveyed := p.found[in]
	if !surveyed {
		return offline
	}
	if n := len(found.Unreadable); n > 0 {
		err := errors.Join(found.Unreadable[:min(n, mostListed)]...)
		if n > mostListed {
			err = fmt.Errorf("%w\nand %d more", err, n-mostListed)
		}
		if errors.Is(err, fs.ErrPermission) {
			err = fmt.Errorf("%w: let user %d read it, or leave it out with exclude", err, os.Getuid())
		}
		return failed("Input is not readable", err)
	}
	switch n := int64(len(found.Files)); {
	case n > 0:
		return passed(fmt.Sprintf("%s matches %s, %s", in.Path, counted(n, "file"), size(found.Bytes)))
	case p.isPrivate(in.Path):
		return failed("Input is in the state directory", fmt.Errorf("%s lies in the state directory %s, of which only the rejects can be read: give --state-dir a directory of its own", in.Path, p.State))
	case strings.HasPrefix(in.Path, "~/"):
		return failed("Input matches no file", fmt.Errorf("%s starts with ~, which only a shell takes for the home directory: write the path in full", in.Path))
	case p.Once:
		return failed("Input matches no file", fmt.Errorf("%s matches no file, and --once waits for none: correct the path, which starts at the working directory", in.Path))
	}
	return verdict{Unverified, in.Path + " matches no file yet: kayak will wait for one, so check the path if there should be some", "Input matches no file"}
}

// isPrivate reports whether all that a glob could match is hidden from inputs.
func (p *planner) isPrivate(glob string) bool {
	base, _ := doublestar.SplitPattern(glob)
	base, stateDir := p.realPath(base), p.realPath(string(p.State))
	return sandbox.Contains(stateDir, base) && !sandbox.Contains(state.Dir(stateDir).AllRejects(), base)
}
