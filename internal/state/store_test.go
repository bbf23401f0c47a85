package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kayak/internal/testkit"
)

func saved(t *testing.T, rows int64) (Dir, *Checkpoint) {
	t.Helper()
	d := Dir(t.TempDir())
	c, err := d.Resume("p")
	testkit.Must(t, err)
	c.RowsIn = rows
	testkit.Must(t, d.Save(c))
	return d, c
}

func TestAnyDamageToOneCopyIsRecovered(t *testing.T) {
	d, want := saved(t, 42)
	whole := testkit.ReadFile(t, filepath.Join(d.Pipeline("p"), copies[0]))
	used := len(strings.TrimRight(whole, "\n"))
	rapid.Check(t, func(r *rapid.T) {
		at := rapid.IntRange(0, used-1).Draw(r, "at")
		damaged := rapid.SampledFrom([]string{
			whole[:at],
			strings.Replace(whole, "checkpoint 1", "checkpoint 9", 1),
			whole[:at] + strings.Repeat("\x00", len(whole)-at),
			whole[:at] + string([]byte{whole[at] ^ rapid.ByteRange(1, 255).Draw(r, "bits")}) + whole[at+1:],
		}).Draw(r, "damaged")
		testkit.WriteFile(t, filepath.Join(d.Pipeline("p"), rapid.SampledFrom(copies[:]).Draw(r, "copy")), damaged)
		// Resume mends the copy, ready for the next case.
		if got, err := d.Resume("p"); err != nil || got.RowsIn != want.RowsIn || got.Owner != want.Owner {
			r.Fatalf("got %+v, %v", got, err)
		}
	})
}

func TestACheckpointThatHasVanishedIsNoFreshStart(t *testing.T) {
	d, _ := saved(t, 42)
	for _, name := range copies {
		testkit.Must(t, os.Remove(filepath.Join(d.Pipeline("p"), name)))
	}
	if _, err := d.Resume("p"); !errors.Is(err, ErrNeedsRepair) {
		t.Errorf("got %v, want it to need repair", err)
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	d, _ := saved(t, 42)
	newer := fmt.Sprintf("kayak checkpoint %d in a form yet unknown\n", Version+1)
	for _, name := range copies {
		testkit.WriteFile(t, filepath.Join(d.Pipeline("p"), name), newer)
	}
	if _, err := d.Resume("p"); !errors.Is(err, ErrNeedsRepair) || !strings.Contains(err.Error(), "run the newer kayak") {
		t.Errorf("got %v", err)
	}
	if got := testkit.ReadFile(t, filepath.Join(d.Pipeline("p"), copies[0])); got != newer {
		t.Errorf("the file now holds %q", got)
	}
}

func TestACheckpointThatGrowsAndShrinksReadsBack(t *testing.T) {
	d, c := saved(t, 0)
	for _, parts := range []int{500, 1, 2000, 0} {
		c.Outputs = []Output{{Address: "o", Closed: make([]Part, parts)}}
		testkit.Must(t, d.Save(c))
		got, err := d.Checkpoint("p")
		if testkit.Must(t, err); len(got.Outputs[0].Closed) != parts {
			t.Errorf("got %d parts, want %d", len(got.Outputs[0].Closed), parts)
		}
	}
}

func TestEveryPipelineNameHasADirectoryOfItsOwn(t *testing.T) {
	d := Dir(t.TempDir())
	long := strings.Repeat("é", 300)
	names := []string{"a", `a["../../x"]`, `a["x/y"]`, `a["x%2Fy"]`, `a["` + long + `1"]`, `a["` + long + `2"]`}
	owners := make(map[string]string)
	for _, name := range names {
		c, err := d.Resume(name)
		testkit.Must(t, err)
		owners[name] = c.Owner
	}
	all, err := d.Checkpoints()
	if testkit.Must(t, err); len(all) != len(names) {
		t.Fatalf("got %d checkpoints, want %d", len(all), len(names))
	}
	for _, c := range all {
		if owners[c.Pipeline] != c.Owner {
			t.Errorf("%s has the state of another", c.Pipeline)
		}
	}
}
