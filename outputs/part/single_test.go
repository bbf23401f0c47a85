package part

import (
	"errors"
	"os"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
)

// resumeSingle makes the rig's writer that of a single file, always in the same run.
func (r *rig) resumeSingle() (*Single, error) {
	s, err := ResumeSingle(r.saved, r.spec, SingleSpec{Name: "all", Run: "run"}, r.env, r.now)
	r.Writer = s.Writer
	return s, err
}

func TestASingleFileThatCannotBeReopenedIsAnErrorUntilItCan(t *testing.T) {
	r := newRig(t, t.TempDir(), true, Spec{})
	_, err := r.resumeSingle()
	r.must(err)
	r.add(false, spelled("1 2")...)
	r.commit()
	r.Close()
	staged := r.locate(&r.saved.Open[0]).String()
	testkit.WriteFile(t, staged, "1\n3\n")
	if _, err := r.resumeSingle(); !errors.Is(err, state.ErrNeedsRepair) {
		t.Fatalf("got %v", err)
	}

	r.must(os.WriteFile(staged, []byte("1\n2\n"), 0))
	_, err = r.resumeSingle()
	r.must(err)
	if r.finish(); r.saved.Published.Rows != 2 {
		t.Errorf("got the record %+v", r.saved)
	}
}

func TestARefusedSingleFileStaysRefusedWhenItsPipelineStartsAgain(t *testing.T) {
	r := newRig(t, t.TempDir(), true, Spec{})
	s, err := r.resumeSingle()
	r.must(err)
	r.must(s.Finish(true)) // with no rows
	r.commit()
	r.Close()
	s, err = r.resumeSingle()
	r.must(err)
	if err := s.Status().Err; !errors.Is(err, ErrNotReplaced) {
		t.Errorf("got %v", err)
	}
}
