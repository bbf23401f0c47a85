package part

import (
	"os"
	"path/filepath"
	"testing"

	"kayak/internal/testkit"
)

// The crash falls after the part has its name, and before a checkpoint knows it.
func TestAPublishedLentFileIsLeftAsItIs(t *testing.T) {
	for name, edit := range map[string]string{"whole": "", "edited by its reader": "[1]"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			r := newRig(t, dir, false, Spec{OneDisk: true})
			r.spec.Encoding.Format = "json_array"
			r.resume()
			r.add(false, spelled("1 2")...)
			r.must(r.Finish(true))
			for r.Status().Pending {
				r.commit()
				r.publish()
			}
			found, _ := filepath.Glob(filepath.Join(dir, "root/out/*.json"))
			if len(found) != 1 || len(r.saved.Closed) != 1 || !r.saved.Closed[0].Encoded {
				t.Fatalf("got the parts %q and the record %+v", found, r.saved)
			}
			want := "[\n1,\n2\n]\n"
			if edit != "" {
				want = edit
				testkit.Must(t, os.WriteFile(found[0], []byte(edit), 0))
			}
			r.crash()
			r.finish()
			if got := testkit.ReadFile(t, found[0]); got != want || len(r.parts()[""]) != 1 || r.saved.Published.Rows != 2 {
				t.Errorf("got %q among %q, and the record %+v", got, r.parts(), r.saved)
			}
		})
	}
}
