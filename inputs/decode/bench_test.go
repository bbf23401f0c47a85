package decode

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"kayak/internal/batch"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
	"kayak/schema"
)

// BenchmarkNext times cutting, which has one core for a pipeline, apart from
// decoding, which has them all.
func BenchmarkNext(b *testing.B) {
	var out bytes.Buffer
	testkit.Must(b, rowgen.Write(&out, rowgen.Nested, 20_000, 1))
	ndjson := out.String()
	each := func(layout string) string {
		var out strings.Builder
		for n := range 50_000 {
			fmt.Fprintf(&out, layout+"\n", n)
		}
		return out.String()
	}
	const text = "GET /api/v1/orders/%d?expand=items 200 12.5ms user=ann@example.com agent=curl/8.5.0"
	for _, c := range []struct {
		name     string
		settings schema.Decoding
		content  string
	}{
		{"ndjson", settings("ndjson"), ndjson},
		{"utf-16", settings("ndjson"), utf16("\ufeff" + ndjson)},
		{"json", settings("json"), "[" + strings.ReplaceAll(strings.TrimSpace(ndjson), "\n", ",\n") + "]"},
		{"csv", settings("csv"), "id,ts,level,city,amount,note\n" + each(`%d,2026-12-01T10:00:00Z,info,Köln,1234.50,"paid, and sent"`)},
		{"text", settings("text"), each(text)},
		{"multiline", settings("text", multiline), each(text + "\n\tat com.example.Orders.get(Orders.java:42)")},
		{"cri", settings("container"), each("2026-12-01T10:00:00.123456789Z stdout F " + text)},
		{"docker", settings("container"), each(`{"log":"` + text + `\n","stream":"stdout","time":"2026-12-01T10:00:00.123456789Z"}`)},
	} {
		for _, step := range []string{"cut", "all"} {
			b.Run(c.name+"/"+step, func(b *testing.B) {
				d, err := New(c.settings)
				testkit.Must(b, err)
				b.SetBytes(int64(len(c.content)))
				b.ReportAllocs()
				for b.Loop() {
					var r result
					for moved := true; moved; {
						next := batch.New("")
						r.at, moved, err = d.Next(next, strings.NewReader(c.content), r.at, Final)
						if testkit.Must(b, err); next.Decode != nil && step == "all" {
							next.Decode(next)
						}
						next.Release()
					}
				}
			})
		}
	}
}
