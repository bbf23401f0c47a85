package format_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	meta "github.com/parquet-go/parquet-go/format"

	"kayak/internal/testkit/awkward"
	"kayak/internal/testkit/rowgen"
	"kayak/outputs/format/shape"
)

// members returns an object of n distinct keys.
func members(prefix string, n int) string {
	list := make([]string, n)
	for i := range list {
		list[i] = fmt.Sprintf(`"%s%d":%d`, prefix, i, i)
	}
	return "{" + strings.Join(list, ",") + "}"
}

func TestParquetInfersTheNarrowestTypeThatLosesNothing(t *testing.T) {
	deep := func(n int) string { return strings.Repeat("[", n) + "1" + strings.Repeat("]", n) }
	for _, c := range []struct {
		values []string
		want   string
	}{
		{[]string{"null"}, "NULL"},
		{[]string{"null", "true"}, "BOOLEAN"},
		{[]string{"1", "-9223372036854775808", "9223372036854775807"}, "INT64"},
		{[]string{"1", "9223372036854775808", "-" + strings.Repeat("9", 38)}, "DECIMAL(38,0)"},
		{[]string{"1", strings.Repeat("9", 39)}, "JSON"},
		{[]string{"9007199254740992", "0.1", "1E22", "5e-324", "0.30000000000000004", "-0"}, "DOUBLE"},
		{[]string{"9007199254740993", "0.5"}, "JSON"},
		{[]string{"0.5", "18446744073709551615"}, "JSON"},
		{[]string{"0.1234567890123456789012"}, "JSON"},
		{[]string{"0.10000000000000001"}, "JSON"},
		{[]string{"1e400"}, "JSON"},
		{[]string{"1e-400"}, "JSON"},
		{[]string{`"2026-12-01"`, `""`}, "STRING"},
		{[]string{"1", `"1"`}, "JSON"},
		{[]string{"1", "true"}, "JSON"},
		{[]string{"[]"}, "[NULL]"},
		{[]string{"[]", "[null,1]", "null", "[2.5]"}, "[DOUBLE]"},
		{[]string{`[1,"a"]`}, "[JSON]"},
		{[]string{"[1]", `{"a":1}`}, "JSON"},
		{[]string{"{}"}, "JSON"},
		{[]string{"{}", `{"b":1}`, "null", `{"a":[{"c":true},{},null]}`}, "{b:INT64 a:[{c:BOOLEAN}]}"},
		{[]string{`{"a":1,"a":2}`}, "JSON"},
		{[]string{`{"a":1}`, `{"\u0061":2}`}, "{a:INT64}"},
		{[]string{members("k", shape.MaxFields), `{"one more":1}`}, "JSON"},
		{[]string{members(strings.Repeat("k", shape.MaxKeyBytes), 1)}, "JSON"},
		{[]string{deep(shape.MaxDepth)}, strings.Replace(deep(shape.MaxDepth), "1", "INT64", 1)},
		{[]string{deep(999)}, strings.Replace(deep(shape.MaxDepth), "1", "JSON", 1)},
	} {
		rows := `{"v":` + strings.Join(c.values, "}\n{\"v\":") + "}\n"
		f := openParquet(t, encode(t, asParquet, rows))
		if got := f.root.fields[0].String(); got != c.want {
			t.Errorf("%.60q: got %s, want %s", c.values, got, c.want)
		}
		awkward.SameRows(t, awkward.DecodeLines(t, rows), f.rows())
	}
}

func TestParquetTypesCarryOverAndOnlyWiden(t *testing.T) {
	var inferred json.RawMessage
	for _, part := range []struct{ rows, want string }{
		{"", "{_extra:JSON}"},
		{ndjson(`{"a":1,"b":9007199254740993,"c":null,"d":{}}`), "{a:INT64 b:INT64 c:NULL d:JSON}"},
		{ndjson(`{"e":"x","c":[1],"a":0.5,"d":{"x":1}}`), "{a:DOUBLE b:INT64 c:[INT64] d:JSON e:STRING}"},
		{ndjson(`{"a":1,"b":0.5}`), "{a:DOUBLE b:JSON c:[INT64] d:JSON e:STRING}"},
		{"", "{a:DOUBLE b:JSON c:[INT64] d:JSON e:STRING}"},
	} {
		var out string
		out, inferred = encodeAfter(t, asParquet, part.rows, inferred)
		f := openParquet(t, out)
		sameText(t, part.want, f.root.String())
		awkward.SameRows(t, awkward.DecodeLines(t, part.rows), f.rows())
	}
}

// Checkpoints hold this form, so every later version must read it.
func TestStoredColumnsKeepTheirForm(t *testing.T) {
	const stored = `{"kind":"object","fields":[{"key":"n"},{"key":"b","kind":"bool"},{"key":"i","kind":"int"},{"key":"l","kind":"long"},` +
		`{"key":"g","kind":"big"},{"key":"_extra","kind":"extra"},{"key":"o","kind":"object","fields":[{"key":"d","kind":"double"}]},` +
		`{"key":"s","kind":"list","element":{"kind":"string"}},{"kind":"json"}]}`
	out, inferred := encodeAfter(t, asParquet, ndjson(`{"i":1}`), json.RawMessage(stored))
	sameText(t, stored, string(inferred))
	sameText(t, "{n:NULL b:BOOLEAN i:INT64 l:INT64 g:DECIMAL(38,0) _extra:JSON o:{d:DOUBLE} s:[STRING] _empty:JSON}", openParquet(t, out).root.String())
}

func TestParquetKeepsWhatComesLongAfterTheFirstRows(t *testing.T) {
	padding := strings.Repeat("x", 4000)
	usual := strings.Repeat(`{"id":1,"user":{"pad":"`+padding+`"}}`+"\n", 2200) // two row groups, given two cores
	for late, want := range map[string]string{
		`{"late":true}`:       "{id:INT64 user:{pad:STRING} late:BOOLEAN}",
		`{"user":{"late":1}}`: "{id:INT64 user:{pad:STRING late:INT64}}",
		`{"id":"x"}`:          "{id:JSON user:{pad:STRING}}",
		`{"id":1,"id":2}`:     "{id:INT64 user:{pad:STRING} _extra:JSON}",
	} {
		f := openParquet(t, encode(t, asParquet, usual+late+"\n"))
		sameText(t, want, f.root.String())
		rows := f.rows()
		awkward.SameRows(t, awkward.DecodeLines(t, usual[:strings.IndexByte(usual, '\n')+1]+late), slices.Delete(rows, 1, 2200))
	}
}

func TestParquetKeepsMembersPastTheColumnLimit(t *testing.T) {
	rows := ndjson(members("a", shape.MaxColumns-1), `{"o":{"x":1}}`, `{"o":{"y":2},"a0":5,"late":[1]}`)
	f := openParquet(t, encode(t, asParquet, rows))
	sameText(t, "[INT64 JSON JSON]", fmt.Sprint(f.root.fields[shape.MaxColumns-2:]))
	awkward.SameRows(t, awkward.DecodeLines(t, rows), f.rows())
}

func TestParquetKeepsRunsOfNullObjectsInOrder(t *testing.T) {
	var rows strings.Builder
	for run := range 70 {
		for _, value := range []string{`{"a":{"b":1},"c":[{"d":2}]}`, "null", `{}`, `{"a":null,"c":[null,null,{}]}`, `{"c":[]}`} {
			rows.WriteString(strings.Repeat(`{"v":`+value+"}\n", run%(len(value)+30)))
		}
	}
	awkward.SameRows(t, awkward.DecodeLines(t, rows.String()), openParquet(t, encode(t, asParquet, rows.String())).rows())
}

func TestParquetCutsAHugeRowIntoPages(t *testing.T) {
	rows := ndjson(`{"a":[1]}`, `{"a":[`+strings.Repeat("1,22,null,", 100_000)+`3]}`, `{"a":[4]}`)
	got := duckdb(t, "select len(a), list_sum(a) from '"+encodeFile(t, asParquet, rows)+"'")
	sameText(t, "1|1\n300001|2300003\n1|4", got)
}

func TestParquetUsesADictionaryOnlyWhereValuesRepeat(t *testing.T) {
	var rows strings.Builder
	for i := range 30_000 { // "later" repeats for a page and then stops
		fmt.Fprintf(&rows, `{"id":%d,"level":"l%d","later":"%060d"}`+"\n", i, i%3, max(0, i-5000))
	}
	f := openParquet(t, encode(t, asParquet, rows.String()))
	var got []bool
	for _, c := range f.Metadata().RowGroups[0].Columns {
		got = append(got, slices.Contains(c.MetaData.Encoding, meta.RLEDictionary))
	}
	sameText(t, "[false true true]", fmt.Sprint(got))
	awkward.SameRows(t, awkward.DecodeLines(t, rows.String()), f.rows())
}

func TestParquetStatesBoundsAndNulls(t *testing.T) {
	long := strings.Repeat("z", 300)
	rows := generate(t, rowgen.Small, 50_000) + ndjson(
		`{"id":-7,"level":"","value":1e6,"zero":0.0,"on":true,"long":"a","big":-18446744073709551616}`,
		`{"level":"é","value":-1.5,"long":"`+long+`","big":1}`,
	)
	int64s := func(v ...uint64) string {
		data, _ := binary.Append(nil, binary.LittleEndian, v)
		return string(data)
	}
	columns := openParquet(t, encode(t, asParquet, rows)).Metadata().RowGroups[0].Columns
	for i, want := range []struct {
		least, greatest string
		nulls           int64
	}{
		{int64s(1<<64 - 7), int64s(49_999), 1},
		{"", "é", 0},
		{int64s(math.Float64bits(-1.5)), int64s(math.Float64bits(1e6)), 0},
		{int64s(math.Float64bits(math.Copysign(0, -1))), int64s(0), 50_001},
		{"\x01", "\x01", 50_001},
		{"", "", 50_000},
		{int64s(1<<64-1, 0), int64s(0, 1<<56), 50_000},
	} {
		got := columns[i].MetaData.Statistics
		if string(got.MinValue) != want.least || string(got.MaxValue) != want.greatest || got.NullCount != want.nulls {
			t.Errorf("%s: got %q to %q and %d nulls, want %#v", columns[i].MetaData.PathInSchema, got.MinValue, got.MaxValue, got.NullCount, want)
		}
	}
}
