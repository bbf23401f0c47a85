package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kayak/internal/disk"
	"kayak/internal/testkit"
)

// rows returns the numbered rows from to to, exclusive, as ndjson.
func rows(from, to int) string {
	var out strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&out, `{"n":%d,"text":"row é%s"}`+"\n", n, strings.Repeat("x", n%23))
	}
	return out.String()
}

// files holds contents by name.
type files map[string][]byte

// parts returns the files that a reader of the directory sees: those whose
// names do not start with a dot.
func (p *project) parts(dir string) files {
	p.t.Helper()
	entries, err := os.ReadDir(p.path(dir))
	testkit.Must(p.t, disk.IgnoreMissing(err))
	found := files{}
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), ".") || e.IsDir() {
			continue
		}
		data, err := os.ReadFile(filepath.Join(p.path(dir), e.Name()))
		if testkit.Must(p.t, disk.IgnoreMissing(err)); err == nil {
			found[e.Name()] = data
		}
	}
	return found
}

// partsBelow is parts with those in all folders below dir, by their paths there.
func (p *project) partsBelow(dir string) files {
	p.t.Helper()
	found := p.parts(dir)
	entries, _ := os.ReadDir(p.path(dir)) // parts has read it
	for _, e := range entries {
		if e.IsDir() {
			for name, data := range p.partsBelow(filepath.Join(dir, e.Name())) {
				found[e.Name()+"/"+name] = data
			}
		}
	}
	return found
}

// awaitRows waits until the parts in dir hold that many lines.
func (p *project) awaitRows(dir string, n int) {
	p.t.Helper()
	testkit.Eventually(p.t, fmt.Sprintf("%d rows in %s", n, dir), func() bool { return strings.Count(p.parts(dir).joined(), "\n") >= n })
}

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

// joined returns the contents in the order of their names.
func (f files) joined() string {
	var out strings.Builder
	for _, name := range f.names() {
		out.Write(f[name])
	}
	return out.String()
}

// lines returns how many lines each file has, in the order of their names.
func (f files) lines() (counts []int) {
	for _, name := range f.names() {
		counts = append(counts, strings.Count(string(f[name]), "\n"))
	}
	return counts
}

// wantEachOnce fails unless got has each line of want once, and nothing else.
func wantEachOnce(t *testing.T, got, want string) {
	t.Helper()
	seen := make(map[string]int)
	for line := range strings.Lines(want) {
		seen[line] = 0
	}
	var lost, repeated, torn int
	for line := range strings.Lines(got) {
		if _, known := seen[line]; known {
			seen[line]++
		} else {
			torn++
		}
	}
	for _, n := range seen {
		lost += max(0, 1-n)
		repeated += max(0, n-1)
	}
	if lost+repeated+torn > 0 {
		t.Fatalf("of %d rows, %d are lost, %d repeated and %d torn", len(seen), lost, repeated, torn)
	}
}

// wantRows is wantEachOnce, and in order.
func wantRows(t *testing.T, got, want string) {
	t.Helper()
	wantEachOnce(t, got, want)
	if got != want {
		t.Fatal("the rows are out of order")
	}
}

func wantText(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("no %q in:\n%s", piece, text)
		}
	}
}

// wantNoWorkFiles fails if any work in progress is left in the project.
func (p *project) wantNoWorkFiles() {
	p.t.Helper()
	testkit.Must(p.t, filepath.WalkDir(p.dir, func(path string, d os.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(d.Name(), ".kayak-") {
			p.t.Errorf("the work file %s is left", path)
		}
		return err
	}))
}
