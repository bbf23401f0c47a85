package sandbox

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kayak/internal/testkit"
)

func TestFrozenSandboxResolvesAsAnyOther(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.WriteFile(t, "dir/dir/file", "")
	testkit.WriteFile(t, "file", "")
	for link, target := range map[string]string{"link": "dir/dir", "dir/link": "..", "dangling": "missing", "loop": "loop"} {
		testkit.Must(t, os.Symlink(target, link))
	}
	frozen := Sandbox{}.Frozen()
	elements := rapid.SampledFrom([]string{"dir", "file", "link", "dangling", "loop", "missing", ".", "..", ""})
	rapid.Check(t, func(t *rapid.T) {
		path := "./" + strings.Join(rapid.SliceOfN(elements, 0, 5).Draw(t, "elements"), "/")
		want, wantErr := Resolve(path)
		if got, err := frozen.Resolve(path); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("%s gave %q and %v, want %q and %v", path, got, err, want, wantErr)
		}
	})
}
