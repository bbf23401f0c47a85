package apply

import (
	"log/slog"
	"path/filepath"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/schema"
)

func TestAChainOfMovesThatFailsLeavesNothingToLaunch(t *testing.T) {
	dir := state.Dir(t.TempDir())
	for _, name := range []string{"a", "c"} { // a directory that holds files cannot be replaced
		testkit.WriteFile(t, filepath.Join(dir.Pipeline(name), "file"), "")
	}
	r := &reconciler{host: &host{state: dir, log: slog.New(slog.DiscardHandler)}}
	changes := map[string]*runner{"a": nil, "b": nil, "c": {}}
	r.move([]schema.Move{{From: "a", To: "c"}, {From: "b", To: "c"}}, changes)
	if len(changes) > 0 || r.unmoved == nil {
		t.Errorf("left to launch: %v, with the error %v", changes, r.unmoved)
	}
}
