package format_test

import (
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
	"kayak/outputs/format"
)

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

func (c *counter) Rewind() error {
	*c = 0
	return nil
}

func BenchmarkEncode(b *testing.B) {
	for _, input := range []struct {
		name  string
		shape rowgen.Shape
		rows  int
	}{
		{"nested", rowgen.Nested, 200_000},
		{"small", rowgen.Small, 1_300_000},
		{"large", rowgen.Large, 3200},
		{"wide", rowgen.Wide, 24_000},
		{"deep", rowgen.Deep, 280_000},
		{"escaped", rowgen.Escaped, 200_000},
		{"tiny", rowgen.Nested, 10},
	} {
		b.Run(input.name, func(b *testing.B) {
			rows := generate(b, input.shape, input.rows)
			for _, enc := range []state.Encoding{
				{Format: "parquet", Compression: "snappy"},
				{Format: "parquet", Compression: "zstd"},
				{Format: "csv", Compression: "none", HasHeader: true, EscapeFormulas: true},
				{Format: "json_array", Compression: "none"},
				{Format: "ndjson", Compression: "gzip"},
				{Format: "ndjson", Compression: "zstd"},
			} {
				b.Run(enc.Format+"-"+enc.Compression, func(b *testing.B) {
					b.SetBytes(int64(len(rows)))
					b.ReportAllocs()
					var size counter
					for b.Loop() {
						size = 0
						_, err := format.Encode(b.Context(), &size, enc, section(rows), nil)
						testkit.Must(b, err)
					}
					b.ReportMetric(float64(size), "file-bytes")
				})
			}
		})
	}
}
