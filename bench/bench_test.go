package main

import (
	"bytes"
	"runtime"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

func TestEveryJobRunsAtATinySize(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("the benchmark reads /proc, and starts servers")
	}
	built, err := newBench(t.Context(), options{rows: 2000, runs: 1}, t.TempDir())
	testkit.Must(t, err)
	for _, j := range jobs() {
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			b := *built
			b.inputs = t.TempDir()
			for _, r := range b.runJob(t.Context(), j) {
				if r.err != nil {
					t.Errorf("%s: %v", r.program.name, r.err)
				} else if r.absent == "" && r.median().cpu <= 0 {
					t.Errorf("%s: no run was measured", r.program.name)
				}
			}
		})
	}
}

func TestAWrongCountFailsTheRun(t *testing.T) {
	b := &bench{dir: t.TempDir()}
	for _, c := range []struct {
		format  format
		content string
	}{
		{format{}, "{}\n{}\n"},
		{format{name: "csv"}, "a,b\n1,\"x\ny\"\n2,z\n"},
		{format{name: "json_array"}, `[{"a":[1,2]},{}]`},
	} {
		for want := 1; want <= 3; want++ {
			err := b.try(t.Context(), func(run *trial) error {
				testkit.Must(t, run.write("out/day=1/rows", c.content))
				_, err := run.check(c.format, want, want)
				return err
			})
			if (err == nil) != (want == 2) {
				t.Errorf("%d rows wanted of %q: got error %v", want, c.content, err)
			}
		}
	}
}

func TestTheTableJudgesEachGoal(t *testing.T) {
	ran := func(p program, lead float64, values ...float64) (r result) {
		r.program, r.lead = p, lead
		for _, v := range values {
			r.samples = append(r.samples, sample{value: v, peak: int64(v) * mib})
		}
		return r
	}
	var got bytes.Buffer
	printJob(&got, job{name: "plan", unit: milliseconds, atMost: 25, memory: 64 * mib}, []result{
		ran(kayak, 0, 90, 10, 20), ran(openTofu, 4, 100), ran(duckDB, 2, 30),
		{program: fluentBit, absent: "wrk"},
	})
	want := strings.Join([]string{
		"| plan | kayak | 20 ms |  | 25 ms met, 64 MiB **missed** | 0.00 | 90 |  |",
		"|  | OpenTofu | 100 ms | 5x | 4x met | 0.00 | 100 |  |",
		"|  | DuckDB | 30 ms | 1.5x | 2x **missed** | 0.00 | 30 |  |",
		"|  | Fluent Bit | wrk is absent |  |  |  |  |  |\n",
	}, "\n")
	if got.String() != want {
		t.Errorf("got:\n%swant:\n%s", &got, want)
	}
}
