package program_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"kayak/internal/batch"
	"kayak/internal/rowexpr/program"
	"kayak/internal/testkit"
	"kayak/schema"
)

// declare returns the program of a pipeline with these steps, which start on
// line 2, and these settings on its output.
func declare(t testing.TB, steps, output string) *program.Program {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFile(t, filepath.Join(dir, "main.hcl"), fmt.Sprintf(`pipeline "p" {
  %s
  input "stdin" "in" {}
  output "file" "out" {
    connection = connection.file.c
    path       = "out"
    %s
  }
}
connection "file" "c" { root = "." }`, steps, output))
	c, diags := schema.Load(dir, schema.Options{})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return c.Pipelines[0].Program()
}

func run(p *program.Program, lines string) *batch.Batch {
	b := batch.New("in")
	b.Data, b.Decode = append(b.Data, lines...), batch.DecodeNDJSON
	p.Run(b)
	return b
}

func TestAStepDoesWhatItSaysOrRejects(t *testing.T) {
	deep := strings.Repeat("[", 999) + strings.Repeat("]", 999)
	for _, c := range [][3]string{
		{`filter { where = row.a }`, " {\"a\":true}\t", " {\"a\":true}\t\n"},
		{`filter { where = row.a }`, `{"a":"true"}`, `{"a":"true"}`},
		{`filter { where = row.a }`, `{}`, `main.hcl:2: where must be true or false, and is null`},
		{`map { set = { a = row.b, b = row.a } }`, ` {"a":1.0,"b":2.0} `, `{"a":2.0,"b":1.0}`},
		{"map {\nset = { c = row.b }\nkeep = [\"a\"]\n}", `{"a":1,"b":2}`, `{"a":1,"c":2}`},
		{"map {\nset = { u = row.b }\ndrop = [\"u.e\", \"b\"]\n}", `{"b":{"e":1,"n":2}}`, `{"u":{"n":2}}`},
		{"map {\nset = jsondecode(row.m)\ndrop = [\"m\", \"pin\"]\n}", `{"m":"{\"pin\":1,\"n\":2.0}"}`, `{"n":2.0}`},
		{`map { drop = [".row.a", ".b[]"] }`, `{"row":{"a":1},"b[]":2}`, `{"row":{}}`},
		{`map { set = row.a }`, `{"b":1}`, `{"b":1}`},
		{`map { set = row.a }`, `{"a":[]}`, `main.hcl:2: set must be an object, and is a list`},
		{`map { set = { a = 1 } }`, `[]`, `main.hcl:2: the row is not an object`},
		{`map { set = { b = row.a } }`, `{"a":` + deep + `}`, `"b":` + deep},
		{`map { set = { b = [row.a] } }`, `{"a":` + deep + `}`, `nested deeper than the limit`},
		{`map { set = { b = row.a } }`, `{"a":"` + strings.Repeat("x", batch.MaxRowBytes/2) + `"}`, `longer than the limit`},
	} {
		b := run(declare(t, c[0], ""), c[1])
		got := string(b.Data)
		if len(b.Rejects) > 0 {
			r := b.Rejects[0]
			if got += r.Reason; string(r.Bytes) != c[1] {
				t.Errorf("%s rejects %.80s as %.80s", c[0], c[1], r.Bytes)
			}
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s on %.80s gives %.200s, want %.80s", c[0], c[1], got, c[2])
		}
	}
}

// Rows grow, shrink, vanish and fail in every order, in batches that reuse their buffers.
func TestEachRowOfABatchMeetsItsOwnFate(t *testing.T) {
	p := declare(t, `filter { where = row.fate != "filter" }
  map {
    set  = { more = row.grow }
    drop = ["shrink"]
  }`, `partition_by = { k = row.k }`)
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var in, want, rejects strings.Builder
		var folders []string
		filtered := 0
		for line := range r.IntN(20) {
			grow, shrink, k := strings.Repeat("g", r.IntN(60)), strings.Repeat("s", r.IntN(90)), r.IntN(3)
			row := fmt.Sprintf(`{"shrink":"%s","k":%d,"grow":"%s"}`, shrink, k, grow)
			switch r.IntN(7) {
			case 0:
				row, filtered = `{"k":1,"fate":"filter"}`, filtered+1
			case 1:
				row = []string{`{"shrink":1,"k":[]}`, `{"fate":"filter","k":`}[r.IntN(2)]
				fmt.Fprintln(&rejects, line, in.Len(), row)
			default:
				fmt.Fprintf(&want, `{"k":%d,"grow":"%s","more":"%[2]s"}`+"\n", k, grow)
				folders = append(folders, fmt.Sprint("k=", k))
			}
			in.WriteString(row + "\n")
		}

		b := run(p, in.String())
		var gotRejects strings.Builder
		for _, reject := range b.Rejects {
			fmt.Fprintln(&gotRejects, reject.At.Line, reject.At.Offset, string(reject.Bytes))
		}
		var gotFolders []string
		partitions := b.Partitions["output.file.out"]
		for _, i := range partitions.Of {
			gotFolders = append(gotFolders, partitions.Folders[i])
		}
		got := fmt.Sprintln(string(b.Slice(0, len(b.Rows))), gotRejects.String(), gotFolders, b.Filtered)
		if want := fmt.Sprintln(want.String(), rejects.String(), folders, filtered); got != want || len(partitions.Folders) > 3 {
			t.Fatalf("%s\ngives\n%s\nwant\n%s", in.String(), got, want)
		}
		b.Release()
	}
}
