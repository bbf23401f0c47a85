package part

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kayak/internal/batch"
	"kayak/internal/disk"
	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/file"
)

// failer is a *testing.T or a *rapid.T.
type failer interface {
	Helper()
	Fatal(args ...any)
}

// rig plays the pipeline for one Writer, a step at a time and with its own clock.
type rig struct {
	*Writer
	t     failer
	spec  Spec
	now   time.Time
	saved state.Output // the checkpoint
}

const address = "output.file.out"

// newRig returns a rig that writes under dir. Its parts are live, unless staged is set.
func newRig(t failer, dir string, staged bool, spec Spec) *rig {
	destination := func(name string) file.Destination {
		return file.Destination{Sandbox: sandbox.Sandbox{DataDir: dir}, Root: filepath.Join(dir, name), Owner: "test", Mode: 0o600}
	}
	spec.Destination, spec.Disk, spec.Staging = destination("root"), destination("root"), destination("staged")
	spec.Dir, spec.Encoding = "out", state.Encoding{Format: "ndjson", Compression: "none"}
	if staged {
		spec.Disk.Root = ""
	}
	r := &rig{t: t, spec: spec, now: noon, saved: state.Output{Address: address}}
	r.resume()
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) resume() {
	r.Writer = Resume(r.saved, r.spec, outputs.Env{Changed: func() {}, Log: slog.New(slog.DiscardHandler)}, r.now)
}

// crash drops the writer without letting it tidy up, and starts from the checkpoint.
func (r *rig) crash() {
	for _, p := range slices.Concat(r.syncing, r.touched, r.open.inOrder()) {
		p.spool.File.Close()
	}
	c := &state.Checkpoint{Outputs: []state.Output{r.saved}}
	r.must(SweepStaged(c, r.spec.Staging))
	r.must(Sweep(c, r.spec.Destination.(file.Destination), r.spec.Dir))
	r.resume()
}

// row is a line of ndjson and the folder that it belongs in.
type row struct{ folder, text string }

func (r *rig) add(whole bool, rows ...row) {
	b := batch.New("test")
	defer b.Release()
	var partitions batch.Partitions
	for _, row := range rows {
		b.Data = append(b.Data, row.text...)
		b.EndRow(0, 0)
		if !slices.Contains(partitions.Folders, row.folder) {
			partitions.Folders = append(partitions.Folders, row.folder)
		}
		partitions.Of = append(partitions.Of, uint32(slices.Index(partitions.Folders, row.folder)))
	}
	b.Whole, b.Partitions = whole, map[string]batch.Partitions{address: partitions}
	r.must(r.Append(b, r.now))
}

// save is the half of a commit that ends with the checkpoint.
func (r *rig) save() outputs.Commit {
	commit := r.Prepare()
	if len(commit.Gaps) > 0 {
		r.t.Fatal("a gap:", commit.Gaps)
	}
	r.must(commit.Sync())
	r.saved = commit.Record
	return commit
}

func (r *rig) commit() { r.must(r.save().Saved()) }

// publish takes the oldest closed part one step on, if a checkpoint allows it.
func (r *rig) publish() {
	if p, ok := r.backlog.next(); ok {
		r.must(r.attempt(context.Background(), &p))
	}
}

// finish closes and publishes every part.
func (r *rig) finish() {
	r.must(r.Finish(true))
	for r.commit(); r.Status().Pending; r.commit() {
		r.publish()
	}
	r.commit()
	r.Close()
}

// parts returns the rows of each file, by folder and in the order of their names.
func (r *rig) parts() map[string][][]string {
	found := make(map[string][][]string)
	out := os.DirFS(filepath.Join(r.spec.Destination.(file.Destination).Root, r.spec.Dir))
	r.must(fs.WalkDir(out, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || !IsName(d.Name()) {
			return disk.IgnoreMissing(err)
		}
		data, err := fs.ReadFile(out, name)
		folder := strings.TrimPrefix(path.Dir(name), ".")
		found[folder] = append(found[folder], strings.Fields(string(data)))
		return err
	}))
	return found
}
