package format_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
)

var (
	awkwardKeys = []string{"a", "b", "c", "d", "é", `q\"`, "a.b", "a key that is longer than two words", "x,y", "list", "element"}
	// Each list holds values that share a type.
	awkwardScalars = [][]string{
		{"true", "false"},
		{"0", "-1", "42", "9007199254740992"},
		{"9007199254740993", "-9223372036854775808", "7"},
		{"18446744073709551615", "-99999999999999999999999999999999999999", "-3"},
		{"0.1", "-2.50", "1e-7", "1.7976931348623157E308", "0.30000000000000004", "123456789.012345", "5"},
		{"0.1234567890123456789012", "1e400", "1" + strings.Repeat("0", 40)},
		{`""`, `" "`, `"a"`, `"null"`, `"007"`, `"=1"`, `"a,\"b\"\r\n"`, `"\\"`, `"}]"`, `"\u00e9\ud83d\udef6 🛶"`, `"a\u0000b"`, `"` + strings.Repeat("long ", 70) + `"`},
	}
)

type valueMaker func() string

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// awkward returns a maker of values of one random type, with nulls, and with
// strays of other types if it is untidy.
func awkward(r *rand.Rand, depth int, untidy bool) valueMaker {
	scalars := pick(r, awkwardScalars)
	usual := func() string { return pick(r, scalars) }
	switch n := r.IntN(4); {
	case depth > 0 && n == 0:
		usual = awkwardObject(r, depth-1, untidy)
	case depth > 0 && n == 1:
		element := awkward(r, depth-1, untidy)
		usual = func() string {
			list := make([]string, r.IntN(4))
			for i := range list {
				list[i] = element()
			}
			return enclose(r, "[", list, "]")
		}
	}
	nulls := pick(r, []float64{0, 0.02, 0.5})
	return func() string {
		switch {
		case r.Float64() < nulls:
			return "null"
		case untidy && r.IntN(300) == 0:
			return awkward(r, 1, false)()
		}
		return usual()
	}
}

func awkwardObject(r *rand.Rand, depth int, untidy bool) valueMaker {
	keys := r.Perm(len(awkwardKeys))[:2+r.IntN(4)]
	values, chances := map[int]valueMaker{}, map[int]float64{}
	for _, key := range keys {
		values[key], chances[key] = awkward(r, depth, untidy), pick(r, []float64{1, 1, 0.5, 0.02})
	}
	return func() string {
		if r.IntN(10) == 0 {
			r.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		}
		var list []string
		for _, key := range keys {
			if r.Float64() < chances[key] {
				list = append(list, `"`+awkwardKeys[key]+`"`+space(r)+":"+space(r)+values[key]())
			}
		}
		return enclose(r, "{", list, "}")
	}
}

func space(r *rand.Rand) string { return pick(r, []string{"", "", "", "", "", "", " ", "\t\r "}) }

func enclose(r *rand.Rand, open string, list []string, end string) string {
	return open + space(r) + strings.Join(list, space(r)+","+space(r)) + space(r) + end
}

func awkwardRows(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 0))
	row := awkwardObject(r, 4, seed%2 == 0)
	rows := make([]string, pick(r, []int{1, 9, 150, 150, 1200}))
	for i := range rows {
		rows[i] = space(r) + row() + space(r)
	}
	return ndjson(rows...)
}

func TestParquetGivesBackAwkwardRows(t *testing.T) {
	var inferred json.RawMessage
	for seed := range uint64(150) {
		rows := awkwardRows(seed)
		if seed%5 == 0 {
			inferred, rows = nil, rows+ndjson("[1]", ` "x"`, "1e400")
		} else if seed%5 > 1 {
			inferred = nil
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			var out string
			out, inferred = encodeAfter(t, asParquet, rows, inferred)
			sameRows(t, decodeLines(t, rows), openParquet(t, out).rows())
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

// cells returns rows as CSV holds them: a string as its text, and any other value as its JSON.
func cells(t *testing.T, rows string) (all []any) {
	for row := range strings.Lines(rows) {
		var members map[string]json.RawMessage
		testkit.Must(t, json.Unmarshal([]byte(row), &members))
		texts := map[string]any{}
		for key, value := range members {
			if value[0] == '"' {
				texts[key] = decode(t, string(value))
			} else if value[0] != 'n' {
				texts[key] = string(value)
			}
		}
		all = append(all, texts)
	}
	return all
}

func TestDuckDBReadsBackEveryEncoding(t *testing.T) {
	testkit.Program(t, "duckdb")
	parts := []string{generate(t, rowgen.Nested, 4000), generate(t, rowgen.Escaped, 300)}
	for i, enc := range everyEncoding() {
		t.Run(nameOf(enc), func(t *testing.T) {
			parts := parts[:2:2]
			for n := range 6 {
				// With two columns, no row of a CSV file is a lone null.
				parts = append(parts, ndjson(`{"first":1,"second":2}`)+awkwardRows(uint64(1000+6*i+n)))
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
						sameRows(t, decodeLines(t, rows), openParquet(t, copied).rows())
					case "csv":
						sameRows(t, cells(t, rows), decodeLines(t, copied))
					default:
						sameRows(t, decodeLines(t, rows), decodeLines(t, copied))
					}
				})
			}
		})
	}
}
