package plan

import (
	"testing"

	"kayak/internal/state"
)

func TestRowsThatAreReadableAreNoBacklog(t *testing.T) {
	const address = "output.file.disk"
	c := &state.Checkpoint{Outputs: []state.Output{{
		Address: address,
		Open:    []state.Part{{Root: "/data", Visible: true, Rows: 5}, {Rows: 2}},
		Closed:  []state.Part{{Rows: 1}},
	}}}
	if b, _ := backlog("p", c, address); b.Rows != 3 {
		t.Errorf("the backlog is %+v, want 3 rows", b)
	}
}
