package format_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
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

func sameText(t *testing.T, want, got string) {
	t.Helper()
	if got != want {
		t.Errorf("(-want +got):\n%s", cmp.Diff(want, got))
	}
}
