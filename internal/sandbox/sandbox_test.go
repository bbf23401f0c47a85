package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"kayak/internal/testkit"
)

var box = Sandbox{DataDir: "data", StateDir: "data/root/state", Declarations: "data/root/conf"}

// enter moves the test to a new directory that has the paths. A path with
// " -> " is a symbolic link. It returns the directory's real path.
func enter(t *testing.T, paths ...string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	t.Chdir(top)
	for _, path := range paths {
		if link, target, ok := strings.Cut(path, " -> "); ok {
			testkit.Must(t, os.Symlink(target, link))
		} else {
			testkit.Must(t, os.MkdirAll(path, 0o755))
		}
	}
	return top
}

// find returns the paths under dir whose last element is name, or all if that is empty.
func find(dir, name string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && path != dir && (name == "" || d.Name() == name) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestBothLayersHold(t *testing.T) {
	top := enter(t, "data/root/real", "data/root/state", "data/root/conf", "data/other", "data-old", "outside",
		"data/away -> ../outside", "data/alias -> root", "front -> data",
		"data/root/near -> real", "data/root/sibling -> ../other", "data/root/far -> ../../outside",
		"data/root/secret -> state", "data/root/dangling -> ../../outside/new", "data/root/loop -> loop")
	for _, c := range []struct{ root, dir, want, refusal string }{
		{root: "data", dir: "", want: "data"},
		{root: "./data/new/", dir: "a/b", want: "data/new/a/b"},
		{root: top + "/data/root", dir: "near/x", want: "data/root/real/x"},
		{root: "front/alias", dir: "..x", want: "data/root/..x"},
		{root: "data/root", dir: "conf/below", want: "data/root/conf/below"},

		{root: ".", refusal: "outside the data directory"},
		{root: "data-old", refusal: "outside the data directory"},
		{root: "data/../outside", refusal: "outside the data directory"},
		{root: "data/away/new", refusal: "outside the data directory"},
		{root: "data/away/../other", refusal: "outside the data directory"},
		{root: "data/missing/../away", refusal: "outside the data directory"},

		{root: "data/root", dir: top + "/data/root", refusal: "is absolute"},
		{root: "data/root", dir: "real/../real", refusal: `".." element`},
		{root: "data/root", dir: "a\x00b", refusal: "NUL"},
		{root: "data/root", dir: "sibling", refusal: "outside the root"},
		{root: "data/root", dir: "far/new", refusal: "outside the root"},
		{root: "data/root", dir: "dangling/x", refusal: "does not exist"},
		{root: "data/root", dir: "loop", refusal: "too many links"},
		{root: "data/root", dir: "state/new", refusal: "in the state directory"},
		{root: "data/root", dir: "secret", refusal: "in the state directory"},
		{root: "data/root/conf", dir: ".", refusal: "holds the declarations"},
	} {
		for _, s := range []Sandbox{box, box.Frozen()} {
			got, err := s.Dir(c.root, c.dir)
			if c.refusal == "" && got != filepath.Join(top, c.want) || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
				t.Errorf("%+v: got %q and %v", c, got, err)
			}
		}
	}
}

func TestWithoutADataDirectoryNothingOpens(t *testing.T) {
	enter(t)
	if _, err := (Sandbox{}).Open(".", "out"); !errors.Is(err, ErrNoDataDir) || find(".", "") != nil {
		t.Errorf("got %v, and made %q", err, find(".", ""))
	}
}

func TestOpenMakesDirectoriesThatOthersCannotRead(t *testing.T) {
	enter(t)
	dir, err := box.Open("data/root", "a/b")
	testkit.Must(t, err)
	defer dir.Close()
	for _, path := range []string{"data", "data/root", "data/root/a", "data/root/a/b"} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o007 != 0 {
			t.Errorf("%s: got %v and %v", path, info, err)
		}
	}
}

func TestALinkMadeAfterOpeningDoesNotLeadOut(t *testing.T) {
	top := enter(t, "outside")
	dir, err := box.Open("data/root", "out")
	testkit.Must(t, err)
	defer dir.Close()
	testkit.Must(t, os.Symlink(top+"/outside", "data/root/out/folder"))
	testkit.Must(t, os.Symlink("../../../outside/file", "data/root/out/file"))
	testkit.Must(t, os.Rename("data/root", "data/moved"))
	testkit.Must(t, os.Symlink(top+"/outside", "data/root"))

	testkit.Must(t, dir.WriteFile("part", nil, FileMode))
	_, reopened := box.Open("data/root", "out")
	for what, err := range map[string]error{"folder": dir.WriteFile("folder/part", nil, FileMode), "file": dir.WriteFile("file", nil, FileMode), "root": reopened} {
		if err == nil {
			t.Errorf("the link in place of the %s was followed", what)
		}
	}
	if leaked := find("outside", ""); leaked != nil {
		t.Errorf("made %q", leaked)
	}
}

func TestALinkSwappedInWhileOpeningDoesNotLeadOut(t *testing.T) {
	for swapped, forbidden := range map[string]string{"data/root": "outside", "data/root/a": "data/other"} {
		top := enter(t, "data/root/a", forbidden)
		var done atomic.Bool
		var swapper sync.WaitGroup
		swapper.Go(func() {
			// Any step may lose a race with Open, which is the point.
			for !done.Load() {
				_ = os.RemoveAll(swapped)
				_ = os.Symlink(filepath.Join(top, forbidden), swapped)
			}
		})
		for range 2000 {
			if dir, err := box.Open("data/root", "a/b"); err == nil {
				_ = dir.WriteFile("part", nil, FileMode)
				dir.Close()
			}
		}
		done.Store(true)
		swapper.Wait()
		if leaked := find(forbidden, ""); leaked != nil {
			t.Errorf("swapping %s made %q", swapped, leaked)
		}
	}
}

func TestNoPathThroughAnyLinksLeadsOut(t *testing.T) {
	base := enter(t)
	path := func(most int, elements ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(elements), 1, most), func(e []string) string { return strings.Join(e, "/") })
	}
	opened := 0
	rapid.Check(t, func(t *rapid.T) {
		// The site lies deep enough that no run of ".." leaves base.
		site := base + strings.Repeat("/d", 3)
		data, state := site+"/data", site+"/data/a/state"
		if err := errors.Join(os.RemoveAll(base+"/d"), os.MkdirAll(state, 0o755), os.Mkdir(data+"/b", 0o755), os.Mkdir(site+"/outside", 0o755)); err != nil {
			t.Fatal(err)
		}
		for _, link := range []string{"x", "a/x", "b/x"} {
			from := rapid.SampledFrom([]string{"", site + "/", data + "/"}).Draw(t, "from")
			if err := os.Symlink(from+path(2, "..", "a", "b", "x", "outside", "state").Draw(t, link), data+"/"+link); err != nil {
				t.Fatal(err)
			}
		}
		root, dir := data+"/"+path(2, ".", "a", "b", "x", "..", "new").Draw(t, "root"), path(3, ".", "a", "x", "state", "new", "..").Draw(t, "dir")

		s, before := Sandbox{DataDir: data, StateDir: state}, find(base, "")
		want, refusal := s.Dir(root, dir)
		out, err := s.Open(root, dir)
		if err != nil {
			if after := find(base, ""); refusal == nil || len(after) != len(before) {
				t.Fatalf("Open gave %v where Dir gave %v, and left %q", err, refusal, after)
			}
			return
		}
		defer out.Close()
		opened++
		if err := out.WriteFile("part", nil, FileMode); err != nil {
			t.Fatal(err)
		}
		realRoot, _ := s.Root(root)
		under := func(dir string) bool { return strings.HasPrefix(want+"/", dir+"/") }
		if got := find(base, "part"); len(got) != 1 || got[0] != want+"/part" || !under(data) || !under(realRoot) || under(state) {
			t.Fatalf("the part is at %q, planned in %q under the root %q", got, want, realRoot)
		}
	})
	if opened == 0 {
		t.Error("nothing was ever opened")
	}
}
