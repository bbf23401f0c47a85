package jsonrow_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"kayak/internal/jsonrow"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
)

var goodRows = []string{
	`{}`, `[]`, `0`, `-0`, `-1.5E+10`, `1e-2`, `true`, `false`, `null`, `""`,
	` { "a" : [ 1 , { } , [ ] ] , "b" : null }` + "\t\r",
	`"\"\\\/\b\f\n\r\t\u00e9\uD83D\uDE00"`, `{"São":"日本語 🛶` + "\x7f\ufffd" + `"}`,
}

// agree holds CheckLine to the standard library's verdict.
func agree(t *testing.T, line []byte) {
	t.Helper()
	line, _, _ = bytes.Cut(line, []byte("\n"))
	if bytes.Count(line, []byte("["))+bytes.Count(line, []byte("{")) > jsonrow.MaxDepth {
		return
	}
	want := json.Valid(line) && utf8.Valid(line)
	// What follows the newline must not change the verdict.
	for _, rest := range []string{"\n", "\n\"}]}]}]1111111\n"} {
		n, err := jsonrow.CheckLine(append(bytes.Clone(line), rest...))
		if n != len(line) || (err == nil) != want {
			t.Fatalf("CheckLine(%q) = %d, %v; want %d, valid %t", line, n, err, len(line), want)
		}
	}
	var compacted bytes.Buffer
	if want {
		testkit.Must(t, json.Compact(&compacted, line))
	}
	if got, err := jsonrow.AppendCompact([]byte("x"), line); (err == nil) != want || string(got) != "x"+compacted.String() {
		t.Fatalf("AppendCompact(%q) = %q, %v; want valid %t", line, got, err, want)
	}
}

func TestDamagedRowsGetTheStandardLibrarysVerdict(t *testing.T) {
	const alphabet = "{}[]\",:\\ \t\r0123456789-+.eEutfn/a\x00\x1f\x7f\x80\xc3\xed\xa0\xf4\x90\xff"
	r := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		line := []byte(goodRows[r.IntN(len(goodRows))])
		for range r.IntN(3) {
			i, c := r.IntN(len(line)+1), alphabet[r.IntN(len(alphabet))]
			j := min(len(line), i+r.IntN(3))
			line = bytes.Join([][]byte{line[:i], line[j:]}, []byte{c}[:r.IntN(2)])
		}
		agree(t, line)
	}
}

func TestEveryByteAtEveryPlaceInAString(t *testing.T) {
	for c := range 256 {
		for at := range 18 {
			line := []byte(`"` + strings.Repeat("#", 18) + `"`)
			line[1+at] = byte(c)
			agree(t, line)
		}
	}
}

func FuzzCheckLine(f *testing.F) {
	for _, row := range goodRows {
		f.Add([]byte(row))
	}
	f.Fuzz(agree)
}

func TestNestingIsLimited(t *testing.T) {
	nested := func(pairs int) []byte {
		return []byte(strings.Repeat(`[{"a":`, pairs) + "1" + strings.Repeat("}]", pairs) + "\n")
	}
	_, err := jsonrow.CheckLine(nested(jsonrow.MaxDepth / 2))
	testkit.Must(t, err)
	for _, pairs := range []int{jsonrow.MaxDepth/2 + 1, 1_000_000} {
		if _, err := jsonrow.CheckLine(nested(pairs)); err == nil || !strings.Contains(err.Error(), "limit of 1000 levels") {
			t.Errorf("%d levels: got %v", 2*pairs, err)
		}
	}
}

func TestBracketsMustMatchAtEveryDepth(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var opening, closing string
	for range 200 {
		if r.IntN(2) == 0 {
			opening, closing = opening+"[", "]"+closing
		} else {
			opening, closing = opening+`{"":`, "}"+closing
		}
	}
	agree(t, []byte(opening+"0"+closing))
	for i := range closing {
		line := []byte(opening + "0" + closing)
		line[len(opening)+1+i] ^= ']' ^ '}'
		agree(t, line)
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"a":1}{"a":2}`: "byte 8: more follows the value",
		`{"a":`:          "the line ends inside a value",
		`{'a':1}`:        "byte 2: expected a key in double quotes",
		"\"caf\xe9\"":    "byte 5: the text is not UTF-8",
		`[1,]`:           "byte 4: expected a value",
		`"C:\dir"`:       "byte 4: unknown escape",
	} {
		if _, err := jsonrow.CheckLine([]byte(line + "\n")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func BenchmarkCheckLine(b *testing.B) {
	for name, shape := range map[string]rowgen.Shape{
		"nested": rowgen.Nested, "small": rowgen.Small, "wide": rowgen.Wide, "escaped": rowgen.Escaped,
	} {
		b.Run(name, func(b *testing.B) {
			var rows bytes.Buffer
			testkit.Must(b, rowgen.Write(&rows, shape, 20_000, 1))
			b.SetBytes(int64(rows.Len()))
			var checker jsonrow.Checker
			for b.Loop() {
				for data := rows.Bytes(); len(data) > 0; {
					n, err := checker.Line(data, nil)
					if err != nil {
						b.Fatal(err)
					}
					data = data[n+1:]
				}
			}
			b.ReportMetric(float64(rows.Len())/20_000, "B/row")
		})
	}
}
