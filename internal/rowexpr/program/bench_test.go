package program_test

import (
	"bytes"
	"testing"

	"kayak/internal/batch"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
)

// BenchmarkRun includes the checking of rows, which "nothing" has alone.
func BenchmarkRun(b *testing.B) {
	const rows = 1500
	var data bytes.Buffer
	testkit.Must(b, rowgen.Write(&data, rowgen.Nested, rows, 1))
	for _, c := range []struct{ name, steps, output string }{
		{name: "nothing"},
		{name: "filter", steps: `filter { where = row.level == "error" }`},
		{name: "nested filter", steps: `filter { where = row.request.status >= 500 || row.request.ms > 100.5 }`},
		{name: "drop", steps: `map { drop = ["user.email"] }`},
		{name: "hash", steps: `map { set = { "user.email" = sha256(row.user.email) } }`},
		{name: "regex", steps: `map { set = regex("^/api/(?P<kind>\\w+)/(?P<order>\\d+)$", row.request.path) }`},
		{name: "remembered", steps: `map { set = { level = title(row.level) } }`},
		{name: "unremembered", steps: `map { set = { secs = row.request.ms / row.user.id } }`},
		{name: "partition", output: `partition_by = { day = formatdate("YYYY-MM-DD", parsetime(row.ts)) }`},
	} {
		b.Run(c.name, func(b *testing.B) {
			p := declare(b, c.steps, c.output)
			b.SetBytes(int64(data.Len()))
			b.ReportAllocs()
			for b.Loop() {
				in := batch.New("in")
				in.Data, in.Decode = append(in.Data, data.Bytes()...), batch.DecodeNDJSON
				if p.Run(in); len(in.Rejects) > 0 {
					b.Fatal(in.Rejects[0].Reason)
				}
				in.Release()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
