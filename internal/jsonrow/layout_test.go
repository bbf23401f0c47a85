package jsonrow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var layouts = []string{
	`{"a":1}`, `{}`, `{"a":1,"c":[2],"a":"x"}`, `{` + strings.Repeat(`"x":0,`, 28) + `"a":1,"c":2}`, `{"a":{},"b":[],"c":[[]]}`, `{ "a" : "x" ,"a key that is longer than sixteen":[ true,{"b":null} ] } `,
	`{"id":-1.5e3,"user":{"name":"é\"","tags":["a","b"]},"\u0061:":false}` + "\r",
}

// alike holds a Checker that has seen first to what a plain scan makes of row.
func alike(t *testing.T, first, row string) {
	for _, rest := range []string{"\n", "\n" + first + "\n"} {
		var (
			c         Checker
			got, want Outline
		)
		_, _ = c.Line([]byte(first+"\n"), nil)
		data := []byte(row + rest)
		i, reason := c.scan(data, &got)
		wantI, wantReason := scan(data, &want, nil)
		if i != wantI || reason != wantReason || !slices.Equal(got.ends[:got.count], want.ends[:want.count]) {
			t.Fatalf("after %q, %q gives %s", first, row, fmt.Sprint(i, reason, got, " and not ", wantI, wantReason, want))
		}
	}
}

// pickedAlike holds what is picked from row, after two rows like first, to what a plain walk picks.
func pickedAlike(t *testing.T, first, row string) {
	keys := []string{"a", "c", "user", "id", "a key that is longer than sixteen", "a:"}
	var c Checker
	got, want := NewFields(keys, NoIndex), NewFields(keys, NoIndex)
	for _, line := range []string{first, first, row, first} {
		var outline Outline
		data := []byte(line + "\n")
		if _, err := c.Line(data, &outline); err != nil || data[0] != '{' {
			continue
		}
		got.PickOutlined(data, &outline)
		want.Pick(data, 0)
		for i, key := range keys {
			if string(got.Value(i)) != string(want.Value(i)) {
				t.Fatalf("after %q, %s of %q is %s and not %s", first, key, line, got.Value(i), want.Value(i))
			}
		}
	}
}

func TestALayoutChangesNoVerdict(t *testing.T) {
	const alphabet = "{}[]\",:\\ \n019-.eutn\x00\xc3"
	r := rand.New(rand.NewPCG(5, 6))
	for n := range 100_000 {
		first := layouts[r.IntN(len(layouts))]
		row := first
		for range r.IntN(3) {
			i := r.IntN(len(row) + 1)
			row = row[:i] + alphabet[r.IntN(len(alphabet)):][:r.IntN(2)] + row[min(len(row), i+r.IntN(3)):]
		}
		alike(t, first, row)
		if n%4 == 0 {
			pickedAlike(t, first, row)
		}
	}
}

func TestARowFitsItsOwnLayout(t *testing.T) {
	for _, row := range layouts {
		var c Checker
		_, _ = c.Line([]byte(row+"\n"), nil)
		if _, reason := scan([]byte(row+"\n"), nil, c.seams); len(c.seams) == 0 || reason != "" {
			t.Errorf("%s has %d seams: %s", row, len(c.seams), reason)
		}
	}
}

func FuzzLayout(f *testing.F) {
	for _, row := range layouts {
		f.Add(row, row)
	}
	f.Fuzz(alike)
}
