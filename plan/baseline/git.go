package baseline

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"testing/fstest"

	"kayak/internal/sandbox"
)

// tree is one directory of a commit, read from git's objects as it is needed.
type tree struct {
	dir     string // in the work tree
	commit  string
	prefix  string // of dir, in the repository
	listing fstest.MapFS
	adopted map[string]string // paths from dir that lead out of it, by the names given them

	cat       *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
	err       error // the first failure to read an object
}

// git returns a command that changes nothing in the repository at dir.
func git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = dir
	// A partial clone would otherwise fetch, and store, the objects that it lacks.
	cmd.Env = append(os.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none")
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = fmt.Errorf("git says %q", bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

func openTree(ctx context.Context, dir, ref string) (*tree, error) {
	about, err := output(git(ctx, dir, "rev-parse", "--is-shallow-repository", "--show-prefix"))
	if err != nil {
		return nil, fmt.Errorf("%w: --against-ref needs git, and the declarations in a repository; otherwise use --against DIR", err)
	}
	shallow, prefix, _ := strings.Cut(about, "\n")
	t := &tree{dir: dir, prefix: prefix, listing: fstest.MapFS{}, adopted: map[string]string{}}
	if t.commit, err = output(git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")); err != nil {
		if shallow == "true" {
			return nil, fmt.Errorf("this clone is shallow, and has no commit %q: fetch that with git fetch origin BRANCH:refs/remotes/origin/BRANCH, "+
				"or all history with git fetch --unshallow (in GitHub Actions, check out with fetch-depth: 0)", ref)
		}
		return nil, fmt.Errorf("git knows no commit %q: check the name, or run git fetch", ref)
	}
	// This lists dir, and nothing if the commit lacks it.
	entries, err := output(git(ctx, dir, "ls-tree", "-z", t.commit))
	if err != nil {
		return nil, incomplete(err)
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		if about, name, _ := strings.Cut(entry, "\t"); strings.Contains(about, " blob ") {
			t.listing[name] = &fstest.MapFile{}
		}
	}
	t.cat = git(ctx, dir, "cat-file", "--batch", "--follow-symlinks")
	if t.questions, err = t.cat.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := t.cat.StdoutPipe()
	if err != nil {
		return nil, err
	}
	t.answers = bufio.NewReader(answers)
	return t, t.cat.Start()
}

func incomplete(err error) error {
	return fmt.Errorf("the clone lacks files of that commit (%w): clone without --filter, or check the commit out once", err)
}

// close returns any failure that Open has met.
func (t *tree) close() error {
	t.questions.Close()
	if err := cmp.Or(t.err, t.cat.Wait()); err != nil {
		return incomplete(err)
	}
	return nil
}

// adopt gives a name in the tree to a file elsewhere in the commit.
func (t *tree) adopt(file string) (name string, ok bool) {
	realDir, errDir := sandbox.Resolve(t.dir)
	fileDir, errFile := sandbox.Resolve(filepath.Dir(file))
	rel, err := filepath.Rel(realDir, filepath.Join(fileDir, filepath.Base(file)))
	if errors.Join(errDir, errFile, err) != nil || filepath.IsLocal(rel) {
		return "", false
	}
	if _, err := t.read(rel); err != nil {
		return "", false
	}
	name = fmt.Sprintf(".%d-%s", len(t.adopted), filepath.Base(file))
	t.adopted[name] = rel
	return name, true
}

// Open implements fs.FS.
func (t *tree) Open(name string) (fs.File, error) {
	if name == "." {
		return t.listing.Open(name)
	}
	data, err := t.read(cmp.Or(t.adopted[name], name))
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return fstest.MapFS{name: {Data: data}}.Open(name)
}

// read returns the content of the file at a path from t.dir.
func (t *tree) read(name string) ([]byte, error) {
	inRepository := path.Join(t.prefix, name)
	if !fs.ValidPath(inRepository) || strings.ContainsAny(inRepository, "\r\n") {
		return nil, fs.ErrNotExist
	}
	data, isFile, err := t.ask(t.commit + ":" + inRepository)
	if err == nil && data == nil && t.listing[name] != nil {
		err = fmt.Errorf("%s is missing", name)
	}
	if t.err = cmp.Or(t.err, err); err == nil && !isFile {
		err = fs.ErrNotExist
	}
	return data, err
}

// ask puts one question to git cat-file. The answer is "OBJECT missing", or
// else a line that ends in a size and that many bytes: "ID TYPE SIZE" for an
// object, and two words for a link that leads to none.
func (t *tree) ask(object string) (data []byte, isFile bool, err error) {
	if _, err := fmt.Fprintln(t.questions, object); err != nil {
		return nil, false, err
	}
	header, err := t.answers.ReadString('\n')
	if err != nil || header == object+" missing\n" {
		return nil, false, err
	}
	_, digits, _ := strings.CutLast(header, " ")
	size, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 31)
	if err != nil {
		return nil, false, err
	}
	data = make([]byte, size+1) // and a newline
	_, err = io.ReadFull(t.answers, data)
	return data[:size], strings.Contains(header, " blob "), err
}
