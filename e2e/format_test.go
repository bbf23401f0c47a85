package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kayak/internal/testkit"
	"kayak/internal/testkit/awkward"
)

// An encoding is the settings of an output, and the format that reads it back.
type encoding struct{ format, compression, reader string }

var everyEncoding = []encoding{
	{"ndjson", "none", "ndjson"}, {"ndjson", "gzip", "ndjson"}, {"ndjson", "zstd", "ndjson"},
	{"json_array", "none", "json"}, {"json_array", "gzip", "json"}, {"json_array", "zstd", "json"},
	{"text", "none", "text"}, {"text", "gzip", "text"}, {"text", "zstd", "text"},
	{"csv", "none", "csv"}, {"csv", "gzip", "csv"}, {"csv", "zstd", "csv"},
	{"parquet", "none", "parquet"}, {"parquet", "gzip", "parquet"}, {"parquet", "zstd", "parquet"}, {"parquet", "snappy", "parquet"},
}

func (e encoding) String() string { return e.format + "_" + e.compression }

func (e encoding) settings(more ...string) []string {
	if e.format == "csv" {
		more = append(more, "escape_formulas = false")
	}
	return append(more, fmt.Sprintf("format = %q", e.format), fmt.Sprintf("compression = %q", e.compression))
}

// replayed returns a project that has read each data/ENCODING of p into its own data/ENCODING, as ndjson.
func (p *project) replayed() *project {
	p.t.Helper()
	var pipelines strings.Builder
	for _, e := range everyEncoding {
		fmt.Fprintf(&pipelines, "pipeline %q {\n  input \"file\" \"in\" {\n    path = %q\n    format = %q\n  }\n%s}\n",
			e, p.path("data/"+e.String()+"/*"), e.reader, toDisk(e.String()))
	}
	second := newProject(p.t, pipelines.String())
	second.once()
	return second
}

// withoutEmptyText drops the members that CSV does not tell from missing ones.
func withoutEmptyText(rows []any) []any {
	for _, row := range rows {
		members, _ := row.(map[string]any)
		for key, value := range members {
			if value == "" {
				delete(members, key)
			}
		}
	}
	return rows
}

func TestKayakReadsBackAwkwardRowsFromEveryEncoding(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var input strings.Builder
			for n := range uint64(4) { // each changes the types of the one before
				for row := range strings.Lines(awkward.Rows(seed + 100*n)) {
					fmt.Fprintf(&input, `{"n":%d,"row":%s}`+"\n", input.Len(), strings.TrimSpace(row))
				}
			}
			var outputs []string
			for _, e := range everyEncoding {
				outputs = append(outputs, toDisk(e.String(), e.settings(rotate("max_bytes", float64(input.Len()/3)))...))
			}
			p := newProject(t, tail("a", outputs...))
			p.write("a.ndjson", input.String())
			p.once()

			second := p.replayed()
			for _, e := range everyEncoding {
				t.Run(e.String(), func(t *testing.T) {
					want, got := awkward.DecodeLines(t, input.String()), awkward.DecodeLines(t, second.parts("data/"+e.String()).joined())
					switch e.format {
					case "csv":
						want, got = withoutEmptyText(awkward.Cells(t, input.String())), withoutEmptyText(got)
					case "text":
						want = nil
						for line := range strings.Lines(input.String()) {
							want = append(want, map[string]any{"message": strings.TrimSuffix(line, "\n")})
						}
					}
					awkward.SameRows(t, want, got)
				})
			}
		})
	}
}

func TestZeroRowsMakeAFileThatReadsAsZeroRows(t *testing.T) {
	t.Parallel()
	outputs := []string{toFixed("single_file", "declared", "all", "allow_empty = true", `format = "csv"`, `columns = { id = "int64", name = "string" }`)}
	for _, e := range everyEncoding {
		outputs = append(outputs, toFixed("single_file", e.String(), "all", e.settings("allow_empty = true")...))
	}
	p := newProject(t, whole(outputs...))
	p.write("a.ndjson", "")
	p.once()
	for dir, want := range map[string]string{"ndjson_none": "", "text_none": "", "csv_none": "", "json_array_none": "[\n]\n", "declared": "id,name\r\n"} {
		wantRows(t, testkit.ReadFile(t, p.path("data/"+dir+"/all")), want)
	}
	for dir, magic := range map[string]string{"ndjson_gzip": "\x1f\x8b", "ndjson_zstd": "\x28\xb5\x2f\xfd", "parquet_snappy": "PAR1"} {
		wantText(t, testkit.ReadFile(t, p.path("data/"+dir+"/all")), magic)
	}
	second := p.replayed()
	for _, e := range everyEncoding {
		wantRows(t, second.parts("data/"+e.String()).joined(), "")
	}
}
