package state

import (
	"testing"

	"kayak/internal/testkit"
)

func TestANewHolderIsNotShownWithTheLastOnesPhases(t *testing.T) {
	d := Dir(t.TempDir())
	testkit.Must(t, d.SaveStatus(Status{Pipelines: []PipelineStatus{{Name: "p", Phase: Running}}}))
	lock, err := d.Lock()
	testkit.Must(t, err)
	defer lock.Close()
	if s, err := d.Status(); err != nil || len(s.Pipelines) > 0 {
		t.Errorf("got %+v, %v", s, err)
	}
}
