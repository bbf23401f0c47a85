package format_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/internal/testkit/awkward"
	"kayak/internal/testkit/rowgen"
)

func TestParquetGivesBackAwkwardRows(t *testing.T) {
	var inferred json.RawMessage
	for seed := range uint64(150) {
		rows := awkward.Rows(seed)
		if seed%5 == 0 {
			inferred, rows = nil, rows+ndjson("[1]", ` "x"`, "1e400")
		} else if seed%5 > 1 {
			inferred = nil
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var out string
			out, inferred = encodeAfter(t, asParquet, rows, inferred)
			awkward.SameRows(t, awkward.DecodeLines(t, rows), openParquet(t, out).rows())
		})
	}
}

// duckdbCopy returns a statement with which DuckDB reads a file and writes what
// it read, with no number passing through a float, to path+".copy".
func duckdbCopy(enc state.Encoding, path string) string {
	source, lines := "", `format csv, header false, quote '', escape '', delimiter e'\x01'`
	switch enc.Format {
	case "parquet":
		return fmt.Sprintf("copy (from '%s') to '%[1]s.copy' (format parquet);", path)
	case "csv":
		source, lines = "read_csv('%s', all_varchar=true, header=true, allow_quoted_nulls=false, delim=',', quote='\"', escape='\"')", "format json"
	case "json_array":
		source = "read_json_objects('%s', format='array')"
	default:
		source = "read_ndjson_objects('%s')"
	}
	return fmt.Sprintf("copy (from "+source+") to '%[1]s.copy' (%s);", path, lines)
}

func TestDuckDBReadsBackEveryEncoding(t *testing.T) {
	testkit.Program(t, "duckdb")
	parts := []string{generate(t, rowgen.Nested, 4000), generate(t, rowgen.Escaped, 300)}
	for i, enc := range everyEncoding() {
		t.Run(nameOf(enc), func(t *testing.T) {
			parts := parts[:2:2]
			for n := range 6 {
				// With two columns, no row of a CSV file is a lone null.
				parts = append(parts, ndjson(`{"first":1,"second":2}`)+awkward.Rows(uint64(1000+6*i+n)))
			}
			var paths []string
			var statements strings.Builder
			for _, rows := range parts {
				paths = append(paths, encodeFile(t, enc, rows))
				statements.WriteString(duckdbCopy(enc, paths[len(paths)-1]))
			}
			duckdb(t, statements.String())

			for n, rows := range parts {
				t.Run(strconv.Itoa(n), func(t *testing.T) {
					switch copied := testkit.ReadFile(t, paths[n]+".copy"); enc.Format {
					case "parquet":
						awkward.SameRows(t, awkward.DecodeLines(t, rows), openParquet(t, copied).rows())
					case "csv":
						awkward.SameRows(t, awkward.Cells(t, rows), awkward.DecodeLines(t, copied))
					default:
						awkward.SameRows(t, awkward.DecodeLines(t, rows), awkward.DecodeLines(t, copied))
					}
				})
			}
		})
	}
}
