package parquet

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/testkit"
)

// record has each encoding, and each kind of nesting inside the others.
type record struct {
	ID     int64    `parquet:"ID,delta"`
	Count  uint64   `parquet:"Count,plain"`
	Small  *int32   `parquet:"Small,dict"`
	Ratio  float64  `parquet:"Ratio,split"`
	Flag   *bool    `parquet:"Flag"`
	Plain  string   `parquet:"Plain,plain"`
	Shared string   `parquet:"Shared,delta"`
	Blob   []byte   `parquet:"Blob"`
	Bare   []string `parquet:"Bare"`
	Items  []item   `parquet:"Items,list"`
	Owner  *item    `parquet:"Owner"`
}

type item struct {
	Name   *string          `parquet:"Name,dict"`
	Scores []int32          `parquet:"Scores,list"`
	Labels map[string]int64 `parquet:"Labels"`
}

func randomRecords(r *rand.Rand, n int) []record {
	text := func() string {
		words := []string{"", "plain", `"quoted"\`, "line\nbreak\x00", "日本語", strings.Repeat("long ", 20)}
		return words[r.IntN(len(words))] + words[r.IntN(len(words))]
	}
	newItem := func() item {
		it := item{Name: maybe(r, text), Scores: some(r, r.Int32), Labels: map[string]int64{}}
		for _, key := range some(r, text) {
			it.Labels[key] = r.Int64()
		}
		return it
	}
	records := make([]record, n)
	for i := range records {
		records[i] = record{
			ID: int64(r.Uint64()), Count: r.Uint64(), Ratio: r.NormFloat64() * math.Pow(10, float64(r.IntN(60)-30)),
			Small: maybe(r, func() int32 { return r.Int32N(600) - 300 }), Flag: maybe(r, func() bool { return r.IntN(2) == 0 }),
			Plain: text(), Shared: text(), Blob: []byte("\xff" + text()),
			Bare: some(r, text), Items: some(r, newItem), Owner: maybe(r, newItem),
		}
	}
	return records
}

func maybe[T any](r *rand.Rand, value func() T) *T {
	if r.IntN(3) == 0 {
		return nil
	}
	return new(value())
}

func some[T any](r *rand.Rand, value func() T) (values []T) {
	for range r.IntN(4) {
		values = append(values, value())
	}
	return values
}

var codecs = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli}

func TestRecordsReadBackFromAnyLayoutAndPlace(t *testing.T) {
	for seed := range 2 * len(codecs) {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		records := randomRecords(r, 1+r.IntN(700))
		data := write(t, records,
			parquet.Compression(codecs[seed/2]), parquet.DataPageVersion(1+seed%2),
			parquet.PageBufferSize(256<<r.IntN(8)), parquet.MaxRowsPerRowGroup(50+r.Int64N(500)))

		all := readAll(data, 0)
		testkit.Must(t, all.err)
		got := make([]record, len(all.rows))
		for i, row := range all.rows {
			testkit.Must(t, json.Unmarshal([]byte(row), &got[i]))
		}
		if diff := cmp.Diff(records, got, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
		for _, skip := range []int{r.IntN(len(records)), len(records)} {
			if rest := readAll(data, int64(skip)); rest.err != nil || !slices.Equal(rest.rows, all.rows[skip:]) {
				t.Errorf("seed %d: after skipping %d of %d, got %d rows and %v", seed, skip, len(records), len(rest.rows), rest.err)
			}
		}
		if readAll(data, int64(len(records))+1).err == nil {
			t.Errorf("seed %d: skipping past the end is no error", seed)
		}
	}
}

func TestLegacyListsHaveTwoLevels(t *testing.T) {
	type one struct{ N int32 }
	type two struct{ N, M int32 }
	type lists struct {
		Numbers struct{ Element []int32 }
		Pairs   struct{ Element []two }
		Avro    struct {
			Array []one `parquet:"array"`
		}
		Thrift struct {
			Tuple []one `parquet:"Thrift_tuple"`
		}
		Hive struct{ Bag []one }
	}
	var full lists
	full.Numbers.Element, full.Pairs.Element = []int32{1, 2}, []two{{3, 4}}
	full.Avro.Array, full.Thrift.Tuple, full.Hive.Bag = []one{{5}}, []one{{6}}, []one{{7}, {8}}
	data := editFooter(t, write(t, []lists{full, {}}), func(meta *format.FileMetaData) {
		for i, e := range meta.Schema {
			if slices.Contains([]string{"Numbers", "Pairs", "Avro", "Thrift", "Hive"}, e.Name) {
				meta.Schema[i].ConvertedType = thrift.New(deprecated.List)
			}
		}
	})
	wantRows(t, data,
		`{"Numbers":[1,2],"Pairs":[{"N":3,"M":4}],"Avro":[{"N":5}],"Thrift":[{"N":6}],"Hive":[7,8]}`,
		`{"Numbers":[],"Pairs":[],"Avro":[],"Thrift":[],"Hive":[]}`)
}

func TestABadValueCostsOneRow(t *testing.T) {
	type texts struct {
		Plain   string `parquet:"plain,plain"`
		Indexed string `parquet:"indexed,dict"`
		JSON    string `parquet:"json"`
	}
	deepest := strings.Repeat("[", jsonrow.MaxDepth) + strings.Repeat("]", jsonrow.MaxDepth)
	data := editFooter(t, write(t, []texts{
		{"a", "b", "{\r\n \"k\": 1.50\n}"},
		{"\xff", "b", "1"},
		{"a", "\xff", "1"},
		{"a", "b", `1,"injected":2`},
		{"a", "b", "\"line\nbreak\""},
		{"a", "b", deepest},
		{"a", "b", "null"},
	}), func(meta *format.FileMetaData) { meta.Schema[3].LogicalType.Value = new(format.JsonType) })

	rejects := wantRows(t, data, `{"plain":"a","indexed":"b","json":{   "k": 1.50 }}`, `{"plain":"a","indexed":"b","json":null}`)
	want := []string{`"plain": the text is not UTF-8`, `"indexed": the text is not UTF-8`, `"json": invalid JSON`, `"json": invalid JSON`, "nested deeper"}
	if len(rejects) != len(want) {
		t.Fatalf("got %d rejects, want %d", len(rejects), len(want))
	}
	for i, reject := range rejects {
		if !strings.Contains(reject.Reason, want[i]) || reject.At.Line != int64(i+1) {
			t.Errorf("got %q at record %d, want %q at %d", reject.Reason, reject.At.Line, want[i], i+1)
		}
	}
	if got := string(rejects[0].Bytes); got != "{\"plain\":\"\xff\",\"indexed\":\"b\",\"json\":1}" {
		t.Errorf("the reject holds %q", got)
	}
}

func TestARowPastTheLimitKeepsOnlyItsHead(t *testing.T) {
	type list struct {
		Words []string `parquet:"words,dict"`
	}
	const words = 3 * batch.MaxRowBytes >> 16
	data := write(t, []list{{slices.Repeat([]string{strings.Repeat("x", 1<<16)}, words)}, {[]string{"next"}}})
	rejects := wantRows(t, data, `{"words":["next"]}`)
	size := int64(len(`{"words":[]}`) + words*(1<<16+len(`"",`)) - 1)
	if len(rejects) != 1 || rejects[0].Reason != batch.ErrTooLong.Error() || rejects[0].Size != size || len(rejects[0].Bytes) != keptHead {
		t.Errorf("got %d rejects, want one of %d bytes that is too long", len(rejects), size)
	}
}

func TestMemoryDoesNotGrowWithTheRowGroup(t *testing.T) {
	type wide struct {
		Text string `parquet:"text,plain"`
	}
	data := write(t, slices.Repeat([]wide{{strings.Repeat("x", 500)}}, 100_000), parquet.Compression(&parquet.Snappy))
	b := batch.New("test")
	var total int
	used := allocated(func() {
		r, err := Open(bytes.NewReader(data), int64(len(data)))
		for n := 0; err == nil; total += n {
			b.Data, b.Rows = b.Data[:0], b.Rows[:0]
			n, err = r.Read(b)
		}
	})
	if total != 100_000 || used > 10<<20 {
		t.Errorf("read %d records, of 50 MB in all, with %d bytes", total, used)
	}
}

func allocated(run func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func BenchmarkRead(b *testing.B) {
	data := write(b, randomRecords(rand.New(rand.NewPCG(1, 0)), 50_000), parquet.Compression(&parquet.Snappy))
	rows := batch.New("benchmark")
	for b.Loop() {
		r, err := Open(bytes.NewReader(data), int64(len(data)))
		size := 0
		for ; err == nil; size += len(rows.Data) {
			rows.Data, rows.Rows = rows.Data[:0], rows.Rows[:0]
			_, err = r.Read(rows)
		}
		b.SetBytes(int64(size))
	}
}
