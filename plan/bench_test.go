package plan_test

import (
	"fmt"
	"io"
	"testing"

	"kayak/internal/testkit"
	"kayak/plan"
	"kayak/schema"
)

// BenchmarkThousandPipelines covers loading, planning and printing.
func BenchmarkThousandPipelines(b *testing.B) {
	opts := enter(b)
	declarations := []string{local}
	for i := range 1000 {
		name := fmt.Sprint("p", i)
		testkit.WriteFile(b, "logs/"+name+".ndjson", "{}\n")
		declarations = append(declarations, pipeline(name, reads("logs/"+name+".*json"), writes("file", name, "rotate { max_rows = 1000 }")))
	}
	running := load(b, declarations...)
	run := func(b *testing.B) {
		for b.Loop() {
			cfg, diags := schema.Load(".", schema.Options{})
			p := plan.Make(b.Context(), cfg, opts)
			if diags = append(diags, p.Diagnostics...); len(diags) > 0 {
				b.Fatal(diags)
			}
			testkit.Must(b, p.WriteText(io.Discard, false))
		}
	}
	b.Run("first", run)
	applied(b, declarations...)
	b.Run("applied", run)
	opts.Applying, opts.Running = true, running
	b.Run("reload", run)
}
