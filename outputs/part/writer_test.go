package part

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// spelled returns a row for each word. A word such as a:1 is the row 1 in the folder a.
func spelled(words string) (rows []row) {
	for word := range strings.FieldsSeq(words) {
		folder, text, found := strings.Cut(word, ":")
		if !found {
			folder, text = "", word
		}
		rows = append(rows, row{folder, text})
	}
	return rows
}

func TestRotation(t *testing.T) {
	const wait = "wait" // of a minute
	for name, c := range map[string]struct {
		spec    Spec
		whole   bool
		batches []string
		want    string
	}{
		"no trigger makes one part": {
			batches: []string{"1 2", wait, "3"}, want: "map[:[[1 2 3]]]",
		},
		"a file's rows close a part at exactly max_rows": {
			spec: Spec{Rotation: Rotation{MaxRows: 2}}, batches: []string{"1", "2 3 4 5"}, want: "map[:[[1 2] [3 4] [5]]]",
		},
		"a sender's batch is never split": {
			spec: Spec{Rotation: Rotation{MaxRows: 2}}, whole: true, batches: []string{"1", "2 3 4", "5"}, want: "map[:[[1 2 3 4] [5]]]",
		},
		"the row that reaches max_bytes is the last": {
			spec: Spec{Rotation: Rotation{MaxBytes: 5}}, batches: []string{"1 2 3 12345678 4"}, want: "map[:[[1 2 3] [12345678] [4]]]",
		},
		"the interval counts from the opening, and makes no empty part": {
			spec:    Spec{Rotation: Rotation{Interval: 90 * time.Second}},
			batches: []string{wait, "1", wait, "2", wait, "3", wait, wait, wait, wait}, want: "map[:[[1 2] [3]]]",
		},
		"the first trigger reached wins": {
			spec: Spec{Rotation: Rotation{MaxRows: 3, Interval: time.Minute}}, batches: []string{"1 2 3 4", wait, "5"}, want: "map[:[[1 2 3] [4] [5]]]",
		},
		"triggers count for each partition": {
			spec:    Spec{Rotation: Rotation{MaxRows: 2}, Partitioned: true, MaxOpenParts: 9},
			batches: []string{"a:1 b:2 a:3 a:4", "b:5"}, want: "map[a:[[1 3] [4]] b:[[2 5]]]",
		},
		"the least recently used part makes room, and a late row opens a new one": {
			spec:    Spec{Partitioned: true, MaxOpenParts: 2},
			batches: []string{"a:1", "b:2", "a:3", "c:4", "a:5", "b:6"}, want: "map[a:[[1 3 5]] b:[[2] [6]] c:[[4]]]",
		},
		"rows that alternate make one part a folder in a batch": {
			spec:    Spec{Partitioned: true, MaxOpenParts: 1},
			batches: []string{"b:1", "a:2 b:3 a:4 b:5"}, want: "map[a:[[2 4]] b:[[1 3 5]]]",
		},
	} {
		for _, staged := range []bool{false, true} {
			t.Run(fmt.Sprint(name, "/staged=", staged), func(t *testing.T) {
				r := newRig(t, t.TempDir(), staged, c.spec)
				for _, words := range c.batches {
					if words == wait {
						r.now = r.now.Add(time.Minute)
						r.must(r.Rotate(r.now))
					} else {
						r.add(c.whole, spelled(words)...)
					}
				}
				r.finish()
				if got := fmt.Sprint(r.parts()); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		}
	}
}

func TestAnEditOfPartitioningClosesTheOpenParts(t *testing.T) {
	r := newRig(t, t.TempDir(), false, Spec{Partitioned: true, MaxOpenParts: 9})
	r.add(false, spelled("a:1 b:2 c:3 a:4")...)
	r.commit()
	r.spec.MaxOpenParts = 2
	r.crash()
	if len(r.open) != 2 || r.open["a"] != nil {
		t.Errorf("got %v open, want the last two", r.open)
	}
	r.spec.Partitioned = false
	r.crash()
	if len(r.open) != 0 {
		t.Errorf("got %v open, want none", r.open)
	}
	r.add(false, spelled("5")...)
	r.finish()
	if got, want := fmt.Sprint(r.parts()), "map[:[[5]] a:[[1 4]] b:[[2]] c:[[3]]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The model is an input that starts again at the checkpoint: rows that a crash
// finds unrecorded are sent anew.
func TestEveryRowLandsOnceWhereverACrashFalls(t *testing.T) {
	tempDir := t.TempDir
	rapid.Check(t, func(t *rapid.T) {
		dir := tempDir()
		spec := Spec{
			Rotation:    Rotation{MaxRows: rapid.Int64Range(0, 4).Draw(t, "max_rows"), Interval: time.Minute},
			Partitioned: rapid.Bool().Draw(t, "partitioned"), MaxOpenParts: rapid.IntRange(1, 3).Draw(t, "max_open_parts"),
		}
		folder := rapid.Just("")
		if spec.Partitioned {
			folder = rapid.SampledFrom([]string{"k=a", "k=b", "k=c/l=d", "k=c/l=e"})
		}
		r := newRig(t, dir, rapid.Bool().Draw(t, "staged"), spec)
		var sent []row
		recorded := 0
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				from := len(sent)
				for range rapid.IntRange(0, 6).Draw(t, "rows") {
					sent = append(sent, row{folder.Draw(t, "folder"), strconv.Itoa(len(sent))})
				}
				r.add(false, sent[from:]...)
			},
			"wait": func(*rapid.T) {
				r.now = r.now.Add(40 * time.Second)
				r.must(r.Rotate(r.now))
			},
			"commit":  func(*rapid.T) { r.commit(); recorded = len(sent) },
			"publish": func(*rapid.T) { r.publish() },
			"crash":   func(*rapid.T) { r.crash(); sent = sent[:recorded] },
			"crash after the checkpoint": func(*rapid.T) {
				r.save()
				recorded = len(sent)
				r.crash()
			},
		})
		r.finish()

		got, want := map[string][]string{}, map[string][]string{}
		for _, row := range sent {
			want[row.folder] = append(want[row.folder], row.text)
		}
		for folder, parts := range r.parts() {
			got[folder] = slices.Concat(parts...)
			for _, part := range parts {
				if limit := int(spec.Rotation.MaxRows); len(part) == 0 || limit > 0 && len(part) > limit {
					t.Fatalf("a part has %d rows", len(part))
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("rows by folder (-want +got):\n%s", diff)
		}
		for _, work := range []string{"root/out", "staged"} {
			if left, _ := filepath.Glob(filepath.Join(dir, work, ".*")); len(left) > 0 {
				t.Fatalf("work files are left: %v", left)
			}
		}
	})
}
