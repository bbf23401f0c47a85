package file

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"kayak/internal/sandbox"
	"kayak/internal/testkit"
	"kayak/outputs"
)

func newDestination(t *testing.T) Destination {
	t.Helper()
	root := t.TempDir()
	return Destination{Sandbox: sandbox.Sandbox{DataDir: root}, Root: root, Owner: "us", Mode: sandbox.FileMode}
}

// object holds its id.
func object(name, id string) outputs.Object {
	return outputs.Object{Dir: "out", Name: name, ID: id, Write: func(w io.Writer) error {
		_, err := io.WriteString(w, id)
		return err
	}}
}

func wantContent(t *testing.T, d Destination, name, want string) {
	t.Helper()
	if got := testkit.ReadFile(t, filepath.Join(d.Root, "out", name)); got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestPublishingMayBeRepeatedAndNeverTakesAnothersName(t *testing.T) {
	for _, name := range []string{"part", "a=1/b=2/part"} {
		d := newDestination(t)
		for range 2 {
			testkit.Must(t, d.Publish(t.Context(), object(name, "first")))
		}
		if err := d.Publish(t.Context(), object(name, "second")); !errors.Is(err, outputs.ErrNameTaken) {
			t.Errorf("got %v, want the name to be taken", err)
		}
		wantContent(t, d, name, "first")
	}
}

func TestAFailedWriteLeavesOnlyTheOldFile(t *testing.T) {
	d := newDestination(t)
	testkit.WriteFile(t, filepath.Join(d.Root, "out", "all"), "old")
	o, broken := object("all", "new"), errors.New("the encoder failed")
	o.Replace = true
	failing := o
	failing.Write = func(w io.Writer) error { return errors.Join(o.Write(w), broken) }
	if err := d.Publish(t.Context(), failing); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	wantContent(t, d, "all", "old")
	if entries, err := os.ReadDir(filepath.Join(d.Root, "out")); err != nil || len(entries) != 1 {
		t.Errorf("got %v, %v, want the one file", entries, err)
	}
	testkit.Must(t, d.Publish(t.Context(), o))
	wantContent(t, d, "all", "new")
}

func TestALinkInPlaceOfAPartitionLeadsNowhere(t *testing.T) {
	d, outside := newDestination(t), t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(d.Root, "out"), 0o755))
	testkit.Must(t, os.Symlink(outside, filepath.Join(d.Root, "out", "a=1")))
	if err := d.Publish(t.Context(), object("a=1/b=2/part", "id")); err == nil {
		t.Error("got no error")
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("got %v outside the root", entries)
	}
}

func TestASweepRemovesOnlyOurWorkFilesThatAreNotNeeded(t *testing.T) {
	d := newDestination(t)
	stays := map[string]bool{d.WorkName("stale"): false, d.WorkName("needed"): true, ".kayak-them-stale": true, "part": true}
	for name := range stays {
		testkit.WriteFile(t, filepath.Join(d.Root, "out", name), "")
	}
	testkit.Must(t, d.Sweep("out", func(id string) bool { return id == "needed" }))
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(d.Root, "out", name)); (err == nil) != want {
			t.Errorf("%s: got %v, want it to stay: %v", name, err, want)
		}
	}
}

func TestLinkingManyStopsBeforeTheFirstThatIsAmiss(t *testing.T) {
	for fault, spoil := range map[string]func(d Destination) error{
		"taken":   func(d Destination) error { return d.Publish(t.Context(), object("b=1/second", "theirs")) },
		"cut":     func(d Destination) error { return os.Truncate(filepath.Join(d.Root, "out", d.WorkName("two")), 1) },
		"deleted": func(d Destination) error { return d.Remove("out", "two") },
	} {
		d := newDestination(t)
		works := []Work{{"one", "a=1/first", 3}, {"two", "b=1/second", 3}, {"six", "a=1/third", 3}}
		for _, w := range works {
			testkit.WriteFile(t, filepath.Join(d.Root, "out", d.WorkName(w.ID)), w.ID)
		}
		testkit.Must(t, spoil(d))
		if linked := d.LinkAll("out", works); linked != 1 {
			t.Errorf("%s: %d were linked, want 1", fault, linked)
		}
		wantContent(t, d, "a=1/first", "one")
		if _, err := os.Stat(filepath.Join(d.Root, "out", "a=1/third")); err == nil {
			t.Errorf("%s: a later part was linked", fault)
		}
	}
}
