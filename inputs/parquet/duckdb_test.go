package parquet

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

// duckdb runs a script in a new directory, and returns what reads a file there.
func duckdb(t *testing.T, script string) func(name string) []byte {
	t.Helper()
	cmd := exec.Command(testkit.Program(t, "duckdb"), "-bail", "-c", "set autoinstall_known_extensions = false;"+script)
	cmd.Dir = t.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return func(name string) []byte { return []byte(testkit.ReadFile(t, filepath.Join(cmd.Dir, name))) }
}

func TestDuckDBTypes(t *testing.T) {
	cases := [][2]string{
		{`null::int`, `null`},
		{`true`, `true`},
		{`(-128)::tinyint`, `-128`},
		{`4294967295::uinteger`, `4294967295`},
		{`18446744073709551615::ubigint`, `18446744073709551615`},
		{`(-9223372036854775808)::bigint`, `-9223372036854775808`},
		{`0.1::float`, `0.1`},
		{`0.1::double + 0.2::double`, `0.30000000000000004`},
		{`1e300`, `1e+300`},
		{`['nan', 'inf', '-inf']::double[]`, `["NaN","Infinity","-Infinity"]`},
		{`(-0.05)::decimal(4,3)`, `-0.050`},
		{`123456789012345.678::decimal(18,3)`, `123456789012345.678`},
		{`(-1.5)::decimal(38,2)`, `-1.50`},
		{`'-9999999999999999999999999999.9999999999'::decimal(38,10)`, `-9999999999999999999999999999.9999999999`},
		{`'a"\' || chr(10) || 'é'`, `"a\"\\\né"`},
		{`'b'::enum('a', 'b')`, `"b"`},
		{`'\x00\xFF'::blob`, `"AP8="`},
		{`'00112233-4455-6677-8899-aabbccddeeff'::uuid`, `"00112233-4455-6677-8899-aabbccddeeff"`},
		{`('{"n":' || chr(10) || '1.000}')::json`, `{"n": 1.000}`},
		{`date '1969-12-31'`, `"1969-12-31"`},
		{`time '01:02:03.5'`, `"01:02:03.5"`},
		{`time '24:00:00'`, `"24:00:00"`},
		{`timestamp '1969-12-31 23:59:59.999999'`, `"1969-12-31T23:59:59.999999Z"`},
		{`timestamptz '2026-01-02 03:04:05+02'`, `"2026-01-02T01:04:05Z"`},
		{`'2026-01-02 03:04:05.678'::timestamp_ms`, `"2026-01-02T03:04:05.678Z"`},
		{`'2026-01-02 03:04:05.123456789'::timestamp_ns`, `"2026-01-02T03:04:05.123456789Z"`},
		{`interval '14 months 2 days 3.5 seconds'`, `"P14M2DT3.500S"`},
		{`[[1, null], [], null]`, `[[1,null],[],null]`},
		{`[{'a': 1}, null, {'a': null}]`, `[{"a":1},null,{"a":null}]`},
		{`{'say "hi"': {'b': [1]}}`, `{"say \"hi\"":{"b":[1]}}`},
		{`map {'k': [1], 'none': null}`, `{"k":[1],"none":null}`},
		{`map {1: map {[2]: 3}}`, `{"1":{"[2]":3}}`},
	}
	var script strings.Builder
	for i, c := range cases {
		fmt.Fprintf(&script, "copy (select %s as v) to '%d.parquet';", c[0], i)
	}
	read := duckdb(t, script.String()+"copy (select 1 as v where false) to 'none.parquet';")
	for i, c := range cases {
		wantRows(t, read(fmt.Sprint(i, ".parquet")), `{"v":`+c[1]+`}`)
	}
	wantRows(t, read("none.parquet"))
}

func TestDuckDBLayoutsGiveItsOwnJSON(t *testing.T) {
	const table = `create table t as select
		i, hash(i) as big, (hash(i) % 4294967296)::uinteger as mid, i / 7 as ratio, nullif(i % 3, 0) = 1 as flag,
		md5(i::text) as digest, case when i % 5 > 0 then 'level ' || i % 4 end as level,
		{'tags': list_transform(range(i % 4), x -> {'n': nullif(x, 1), 'words': string_split(i::text, '1')})} as nested,
		case when i % 7 > 0 then map {'k' || i % 3: i} end as labels
		from range(2500) r(i);
		copy t to 'want.ndjson';`
	var names, copies []string
	for _, codec := range []string{"uncompressed", "snappy", "gzip", "zstd", "brotli", "lz4", "lz4_raw"} {
		for _, version := range []string{"v1", "v2"} {
			name := codec + "-" + version
			names = append(names, name)
			copies = append(copies, fmt.Sprintf(`copy t to '%s' (format parquet, compression %s, parquet_version %s, row_group_size 2048);
				copy (from t limit 30) to 'small-%[1]s' (format parquet, compression %[2]s, parquet_version %[3]s);`, name, codec, version))
		}
	}
	read := duckdb(t, table+strings.Join(copies, ""))
	first := readAll(read(names[0]), 0).rows
	if want := decodeAll(t, string(read("want.ndjson"))); len(want) != 2500 || !reflect.DeepEqual(decodeAll(t, strings.Join(first, "\n")), want) {
		t.Error("the rows are not those of DuckDB's own JSON")
	}
	r := rand.New(rand.NewPCG(3, 0))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			wantRows(t, read(name), first...)
			// DuckDB writes no checksums, so here damage reaches the decoders.
			for range 60 {
				survive(t, scramble(r, read("small-"+name)))
			}
		})
	}
}

func decodeAll(t *testing.T, ndjson string) (rows []any) {
	for line := range strings.Lines(ndjson) {
		var row any
		testkit.Must(t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}
