package part

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kayak/internal/batch"
	"kayak/internal/testkit"
	"kayak/outputs"
)

// rollingRig is a rig for a file that rolls at each row.
type rollingRig struct {
	*rig
	rolling *Rolling
	dir     string
}

func newRollingRig(t *testing.T) *rollingRig {
	r := &rollingRig{rig: newRig(t, t.TempDir(), false, Spec{Rotation: Rotation{MaxBytes: 1}})}
	r.dir = filepath.Join(r.spec.Disk.Root, r.spec.Dir)
	r.must(r.restart())
	return r
}

func (r *rollingRig) restart() (err error) {
	r.Close()
	env := outputs.Env{Changed: func() {}, Log: slog.New(slog.DiscardHandler)}
	r.rolling, err = ResumeRolling(r.saved, r.spec, RollingSpec{Name: "app.log"}, env, r.now)
	r.Writer = r.rolling.Writer
	return err
}

func (r *rollingRig) add(rows string) {
	b := &batch.Batch{Data: []byte(rows)}
	batch.DecodeNDJSON(b)
	r.must(r.rolling.Append(b, r.now))
}

// text returns the backups in order, and then the file.
func (r *rollingRig) text(t *testing.T) (all string) {
	names, err := filepath.Glob(filepath.Join(r.dir, "app.log*"))
	r.must(err)
	for _, name := range slices.Concat(names[1:], names[:1]) {
		all += testkit.ReadFile(t, name)
	}
	return all
}

func TestBackupsKeepTheirOrderAfterAStopThatWasCutShort(t *testing.T) {
	for _, format := range []string{"ndjson", "text"} {
		r := newRollingRig(t)
		r.add("1\n")
		r.must(r.Finish(true))
		r.commit()
		r.publish() // which no checkpoint records

		r.spec.Encoding.Format = format
		r.must(r.restart())
		r.commit()
		r.add("2\n3\n4\n")
		r.finish()
		if got := r.text(t); got != "1\n2\n3\n4\n" {
			t.Errorf("as %s, the files hold %q", format, got)
		}
	}
}

func TestARollingFileThatCannotBeReopenedTakesNoRows(t *testing.T) {
	r := newRollingRig(t)
	r.add("1\n")
	r.commit()
	r.commit()
	path := filepath.Join(r.dir, "app.log")
	r.must(os.Rename(path, path+"-away"))
	r.must(os.Mkdir(path, 0o700))
	if err := r.restart(); err == nil {
		t.Error("it went on, so later backups would sort before the file's rows")
	}
}
