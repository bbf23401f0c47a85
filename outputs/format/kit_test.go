package format_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math/big"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kayak/internal/column"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
	"kayak/outputs/format"
)

var (
	asCSV     = state.Encoding{Format: "csv", Compression: "none", Delimiter: ",", HasHeader: true, EscapeFormulas: true}
	asParquet = state.Encoding{Format: "parquet", Compression: "snappy"}
)

// everyEncoding returns each format with each of its compressions.
func everyEncoding() (all []state.Encoding) {
	for _, name := range []string{"ndjson", "json_array", "text", "csv", "parquet"} {
		for _, compression := range []string{"none", "gzip", "zstd"} {
			all = append(all, state.Encoding{Format: name, Compression: compression, Delimiter: ",", HasHeader: true})
		}
	}
	return append(all, asParquet)
}

func nameOf(enc state.Encoding) string { return enc.Format + "-" + enc.Compression }

// declare takes columns in the form "name type".
func declare(t testing.TB, enc state.Encoding, columns ...string) state.Encoding {
	t.Helper()
	for _, c := range columns {
		name, spelt, _ := strings.Cut(c, " ")
		typ, err := column.ParseType(spelt)
		testkit.Must(t, err)
		enc.Columns = append(enc.Columns, column.Column{Name: name, Type: typ})
	}
	return enc
}

func ndjson(rows ...string) string {
	if len(rows) == 0 {
		return ""
	}
	return strings.Join(rows, "\n") + "\n"
}

func generate(t testing.TB, shape rowgen.Shape, n int) string {
	t.Helper()
	var rows strings.Builder
	testkit.Must(t, rowgen.Write(&rows, shape, n, 1))
	return rows.String()
}

func section(rows string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(rows), 0, int64(len(rows)))
}

func encodeAfter(t *testing.T, enc state.Encoding, rows string, inferred json.RawMessage) (string, json.RawMessage) {
	t.Helper()
	var out strings.Builder
	inferred, err := format.Encode(t.Context(), &out, enc, section(rows), inferred)
	testkit.Must(t, err)
	return out.String(), inferred
}

func encode(t *testing.T, enc state.Encoding, rows string) string {
	t.Helper()
	out, _ := encodeAfter(t, enc, rows, nil)
	return out
}

// encodeFile returns the path of a new file.
func encodeFile(t *testing.T, enc state.Encoding, rows string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "part"+format.Extension(enc))
	testkit.WriteFile(t, path, encode(t, enc, rows))
	return path
}

// duckdb runs statements, and returns what they print, a row a line.
func duckdb(t *testing.T, statements string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), testkit.Program(t, "duckdb"), "-no-init", "-bail", "-list", "-noheader")
	cmd.Stdin, cmd.Stderr = strings.NewReader("set TimeZone = 'UTC';"+statements+";"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("duckdb: %v: %s", err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// exact is a number, spelt in only one way.
type exact string

func exactly(number string) exact {
	n, _ := new(big.Rat).SetString(number)
	return exact(n.RatString())
}

// decode returns a value with exact numbers, and without null members, since
// no column tells those from missing ones.
func decode(t *testing.T, text string) any {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	testkit.Must(t, decoder.Decode(&value))
	return normalise(value)
}

func normalise(value any) any {
	switch v := value.(type) {
	case json.Number:
		return exactly(string(v))
	case []any:
		for i := range v {
			v[i] = normalise(v[i])
		}
	case map[string]any:
		for key := range v {
			if v[key] = normalise(v[key]); v[key] == nil {
				delete(v, key)
			}
		}
	}
	return value
}

func decodeLines(t *testing.T, rows string) (values []any) {
	t.Helper()
	for row := range strings.Lines(rows) {
		values = append(values, decode(t, row))
	}
	return values
}

func sameRows(t *testing.T, want, got []any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(want[i], got[i]) {
			t.Fatalf("row %d (-want +got):\n%s", i, cmp.Diff(want[i], got[i]))
		}
	}
}

func sameText(t *testing.T, want, got string) {
	t.Helper()
	if got != want {
		t.Errorf("(-want +got):\n%s", cmp.Diff(want, got))
	}
}
