package decode

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/schema"
)

type option func(*schema.Decoding)

func settings(format string, options ...option) schema.Decoding {
	s := schema.Decoding{Format: format, Charset: "utf-8", Delimiter: ",", HasHeader: true}
	for _, apply := range options {
		apply(&s)
	}
	return s
}

func multiline(s *schema.Decoding) { s.Multiline = &schema.Multiline{Start: `^\S`, TimeoutSecs: 3600} }

// result is all that came of a source.
type result struct {
	rows    string
	rejects []batch.Reject
	at      state.Progress
	err     error

	mostRejects, mostBytes int // in one batch
}

// read carries on from r.at to the end of content, by way of a checkpoint.
func (r *result) read(t testing.TB, s schema.Decoding, content string, end End) {
	t.Helper()
	d, err := New(s)
	testkit.Must(t, err)
	for moved := true; moved; {
		saved, err := json.Marshal(r.at)
		testkit.Must(t, err)
		var at state.Progress
		testkit.Must(t, json.Unmarshal(saved, &at))
		b := batch.New("test")
		if r.at, moved, r.err = d.Next(b, strings.NewReader(content), at, end); r.err != nil {
			return
		}
		if b.Decode != nil {
			b.Decode(b)
		}
		if len(b.Rows) != countLines(b.Data) {
			t.Fatalf("%d rows for %q", len(b.Rows), b.Data)
		}
		r.rows, r.rejects = r.rows+string(b.Data), append(r.rejects, b.Rejects...)
		r.mostRejects, r.mostBytes = max(r.mostRejects, len(b.Rejects)), max(r.mostBytes, len(b.Data))
		b.Release()
	}
}

// example is a source, and what should come of it.
type example struct {
	name     string
	settings schema.Decoding
	content  string
	rows     []string
	rejects  []string // a part of each reason
	err      string   // a part of it
}

// check reads each example whole and, if it is short, as it grows by the byte.
func check(t *testing.T, examples []example) {
	for _, x := range examples {
		t.Run(x.name, func(t *testing.T) {
			var whole, grown result
			whole.read(t, x.settings, x.content, Final)
			x.compare(t, whole)
			if len(x.content) > 1000 || x.err != "" {
				return
			}
			for n := range len(x.content) {
				grown.read(t, x.settings, x.content[:n], Open)
			}
			grown.read(t, x.settings, x.content, Final)
			x.compare(t, grown)
			if diff := cmp.Diff(whole.rejects, grown.rejects); diff != "" {
				t.Errorf("the rejects differ as it grows:\n%s", diff)
			}
		})
	}
}

func (x example) compare(t *testing.T, r result) {
	t.Helper()
	if (r.err == nil) != (x.err == "") || r.err != nil && !strings.Contains(r.err.Error(), x.err) {
		t.Fatalf("the error is %v, want %q", r.err, x.err)
	}
	if want := strings.Join(x.rows, "\n"); strings.TrimSuffix(r.rows, "\n") != want {
		t.Errorf("the rows are\n%.500s\nwant\n%.500s", r.rows, want)
	}
	if len(r.rejects) != len(x.rejects) {
		t.Fatalf("%d rejects, want %d", len(r.rejects), len(x.rejects))
	}
	for i, reject := range r.rejects {
		if !strings.Contains(reject.Reason, x.rejects[i]) {
			t.Errorf("the reason is %q, want %q", reject.Reason, x.rejects[i])
		}
	}
}

func list(texts ...string) []string { return texts }
