package main

import "kayak/internal/testkit/rowgen"

var (
	nested  = input{name: "nested", shape: rowgen.Nested, rows: fullRows}
	tiny    = input{name: "nested", shape: rowgen.Nested, rows: 100}
	huge    = input{name: "nested", shape: rowgen.Nested, rows: 6_500_000}
	small   = input{name: "small", shape: rowgen.Small, rows: 2_000_000}
	large   = input{name: "large", shape: rowgen.Large, rows: 8_000}
	wide    = input{name: "wide", shape: rowgen.Wide, rows: 50_000}
	deep    = input{name: "deep", shape: rowgen.Deep, rows: 500_000}
	escaped = input{name: "escaped", shape: rowgen.Escaped, rows: 400_000}
	access  = input{name: "access", shape: accessLine, rows: fullRows}
	cri     = input{name: "cri", shape: criLine, rows: fullRows / 2}
	docker  = input{name: "docker", shape: dockerLine, rows: fullRows / 2}
)

// Pieces of DuckDB's statements.
const (
	wholeRows = "select json from read_ndjson_objects('in')"
	typedRows = "select * from read_ndjson('in')"
	textLines = `select * from read_csv('in', auto_detect = false, header = false, columns = {line: varchar}, delim = e'\x01', quote = '', escape = '')`
	asLines   = "format csv, header false, quote '', escape ''"
)

// jobs returns every job, in the order of the table.
func jobs() (all []job) {
	copying := func(overFluentBit float64) []peer {
		return []peer{duck(2, wholeRows, asLines), fluent(overFluentBit, tailJSON, toJSONFile)}
	}
	reading := func(name string) string { return fromFile("in", format{name: name}.settings()) }
	lines := func(name string, from input) conversion {
		return conversion{
			name: name, from: from, input: reading("text"), to: format{name: "text"},
			peers: []peer{duck(2, textLines, asLines+`, delim e'\x01'`), fluent(2, tailLines, toTextFile)},
		}
	}
	columns := func(name string, from input) conversion {
		return conversion{name: name, from: from, to: format{"parquet", "snappy"}, peers: []peer{duck(2, typedRows, "format parquet, compression snappy")}}
	}
	container := func(name string, from input) conversion {
		parsed := tailLines + "multiline.parser " + from.name + "\n"
		return conversion{name: name, from: from, input: reading("container"), peers: []peer{fluent(2, parsed, toJSONFile)}}
	}
	inflating := func(compression string) conversion {
		return conversion{
			name: compression + " to ndjson", from: nested.in(format{compression: compression}),
			peers: []peer{duck(2, "select json from read_ndjson_objects('in', compression = '"+compression+"')", asLines)},
		}
	}
	for _, c := range []conversion{
		{name: "ndjson, 330-byte rows", from: nested, memory: 64 * mib, peers: append(copying(10), bareCopy)},
		{name: "ndjson, 50-byte rows", from: small, memory: 64 * mib, peers: copying(10)},
		{name: "ndjson, 20 KB rows", from: large, memory: 64 * mib, peers: copying(2)},
		{name: "ndjson, 200 columns", from: wide, memory: 64 * mib, peers: copying(2)},
		{name: "ndjson, 12 deep", from: deep, memory: 64 * mib, peers: copying(2)},
		{name: "ndjson, escapes", from: escaped, memory: 64 * mib, peers: copying(2)},
		{
			name: "ndjson, 100 rows in all", from: tiny, unit: milliseconds,
			peers: []peer{duck(0, wholeRows, asLines), fluent(0, tailJSON, toJSONFile)},
		},
		{
			name: "to json_array", from: nested, to: format{name: "json_array"},
			peers: []peer{duck(2, wholeRows, asLines+`, prefix '[', suffix ']', new_line e',\n'`), bareCopy},
		},
		{
			name: "to gzip", from: nested, to: format{compression: "gzip"},
			peers: []peer{duck(6, wholeRows, asLines+", compression gzip")},
		},
		{
			name: "to zstd", from: nested, to: format{compression: "zstd"},
			peers: []peer{duck(2, wholeRows, asLines+", compression zstd")},
		},
		{
			name: "to CSV", from: nested, to: format{name: "csv"},
			peers: []peer{duck(2, typedRows, "format csv")},
		},
		columns("to Parquet, snappy", nested),
		{
			name: "to Parquet, zstd", from: nested, to: format{"parquet", "zstd"},
			peers: []peer{duck(2, typedRows, "format parquet, compression zstd")},
		},
		columns("to Parquet, 50-byte rows", small),
		columns("to Parquet, 20 KB rows", large),
		columns("to Parquet, 200 columns", wide),
		columns("to Parquet, 12 deep", deep),
		columns("to Parquet, escapes", escaped),
		lines("text to text, an access log", access),
		lines("text to text, lines of JSON", nested),
		container("CRI log to ndjson", cri),
		container("Docker log to ndjson", docker),
		inflating("gzip"),
		inflating("zstd"),
		{
			name: "JSON array to ndjson", from: nested.in(format{name: "json_array"}), input: reading("json"),
			peers: []peer{duck(2, "select json from read_json_objects('in', format = 'array')", asLines)},
		},
		{
			name: "stdin to ndjson", from: nested, piped: true, input: block(`input "stdin" "in"`),
			peers: []peer{duck(2, "select json from read_ndjson_objects('/dev/stdin')", asLines)},
		},
		{
			name: "from 2,000 files", from: nested.split(500), input: fromFile("in/*"),
			peers: []peer{duck(2, "select json from read_ndjson_objects('in/*')", asLines)},
		},
		{
			name: "to 1,000 parts", from: nested, writing: everyRows(1000),
			peers: []peer{duck(2, "select json, (json->>'id')::int // 1000 as part from read_ndjson_objects('in')", asLines+", partition_by part")},
		},
		{name: "to rolling_file", from: nested, output: toName("rolling_file"), peers: []peer{duck(2, wholeRows, asLines)}},
		{
			name: "to single_file", from: nested, input: fromFile("in", `read_strategy = "earliest"`), output: toName("single_file"),
			peers: []peer{duck(2, wholeRows, asLines), bareCopy},
		},
		{
			name: "CSV to Parquet", from: nested.in(format{name: "csv"}), input: reading("csv"), to: format{"parquet", "snappy"},
			peers: []peer{duck(1, "select * from read_csv('in', all_varchar = true)", "format parquet, compression snappy")},
		},
		{
			name: "Parquet to ndjson", from: nested.in(format{name: "parquet"}), input: reading("parquet"),
			peers: []peer{duck(1, "select * from read_parquet('in')", "format json")},
		},
		{
			name: "keep one row in ten", from: nested, steps: `filter { where = row.level == "error" }`, keeps: `"level":"error"`,
			peers: []peer{
				duck(2, wholeRows+" where json->>'level' = 'error'", asLines),
				fluent(10, tailJSON, "[FILTER]\nname grep\nmatch *\nregex level ^error$\n", toJSONFile),
			},
		},
		{
			name: "partition by day", from: nested, writing: `partition_by = { day = formatdate("YYYY-MM-DD", parsetime(row.ts)) }`,
			peers: []peer{duck(2, "select json, (json->>'ts')::timestamp::date as day from read_ndjson_objects('in')", asLines+", partition_by day")},
		},
		{name: "2 GB to one Parquet part", from: huge, to: format{"parquet", "snappy"}, memory: 256 * mib},
	} {
		all = append(all, c.job())
	}
	all = append(all,
		upload("file to S3", nested, 5),
		consuming("Kafka to ndjson, 64 partitions", input{name: "nested", shape: rowgen.Nested, rows: 4 * fullRows}, 64, 0.7, 256*mib),
		posting("HTTP, 100 rows a request", 100, 3),
		posting("HTTP, 1 row a request", 1, 1),
		tailDelay("appended line to output, p99", 200, 20),
		editing("edit to live, beside 1 pipeline", 1, 500),
		editing("edit to live, beside 1,000 pipelines", 1000, 500),
		planning("plan 1,000 pipelines", 1000, 4),
		validating("validate 1,000 pipelines", 1000),
		formatting("fmt 1,000 pipelines", 1000),
		reporting("status of 1,000 pipelines", 1000),
		idling("1,000 idle pipelines", 1000, 2, 200*mib),
	)
	return append(all, growthJobs()...)
}
