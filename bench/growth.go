package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"kayak/apply/status"
	"kayak/internal/state"
)

// tenfold is kayak again, at ten times the size. Its "lead" is then how many
// times as long that takes.
var tenfold = program{name: "kayak, ten times as many"}

// growthJobs show how time and memory grow with each kind of size.
func growthJobs() []job {
	return []job{
		growing("rows", 400_000, manyRows),
		growing("files", 500, manyFiles),
		growing("pipelines", 100, manyPipelines),
		growing("partitions", 500, manyPartitions),
		growing("columns", 400, manyColumns),
		growing("parts of backlog", 1000, longBacklog),
	}
}

func growing(what string, usual int, run func(t *trial, n int) (*process, error)) job {
	at := func(p program, n int) entrant {
		return entrant{program: p, run: func(t *trial) (sample, error) {
			p, err := run(t, t.scaled(n))
			if err != nil {
				return sample{}, err
			}
			return sample{value: millis(p.took), usage: p.usage}, nil
		}}
	}
	return job{name: fmt.Sprintf("growth: %s %s", number(float64(usual)), what), unit: milliseconds, entrants: []entrant{at(kayak, usual), at(tenfold, 10*usual)}}
}

// land runs the declarations once, and expects that many rows.
func (t *trial) land(rows int, as format, blocks ...string) (*process, error) {
	if err := t.declare(blocks...); err != nil {
		return nil, err
	}
	p, err := t.finish(kayak, kayakArgs("apply", "--once")...)
	if err == nil {
		_, err = t.check(as, rows, rows)
	}
	return p, err
}

// numbered returns a line for each number below n.
func numbered(n int, layout string) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, layout, i)
	}
	return lines.String()
}

const numberedRow = "{\"n\":%d}\n"

func manyRows(t *trial, n int) (*process, error) {
	in := nested
	in.rows = n * fullRows / t.rows // link scales it again
	size, err := t.link(in)
	if err == nil {
		err = t.warmMemory(size)
	}
	if err != nil {
		return nil, err
	}
	return t.land(t.scaled(in.rows), format{}, block(`pipeline "rows"`, fromFile("in"), toDisk("rows")))
}

func manyFiles(t *trial, n int) (*process, error) {
	for i := range n {
		if err := t.write(fmt.Sprintf("logs/app%d.ndjson", i), fmt.Sprintf(numberedRow, i)); err != nil {
			return nil, err
		}
	}
	return t.land(n, format{}, block(`pipeline "rows"`, fromFile("logs/*.ndjson"), toDisk("rows")))
}

func manyPipelines(t *trial, n int) (*process, error) {
	blocks, err := t.fleet(n)
	if err != nil {
		return nil, err
	}
	return t.land(n, format{}, blocks...)
}

func manyPartitions(t *trial, n int) (*process, error) {
	if err := t.write("in", numbered(n, numberedRow)); err != nil {
		return nil, err
	}
	return t.land(n, format{}, block(`pipeline "rows"`, fromFile("in"), toDisk("rows", "partition_by = { p = row.n }")))
}

func manyColumns(t *trial, n int) (*process, error) {
	rows, to := t.scaled(2000), format{name: "parquet"}
	if err := t.write("in", numbered(rows, "{"+numbered(n-1, `"c%d":%%[1]d,`)+`"last":%[1]d}`+"\n")); err != nil {
		return nil, err
	}
	return t.land(rows, to, block(`pipeline "rows"`, fromFile("in"), toDisk("rows", to.settings())))
}

// longBacklog takes until each row waits in a part of its own, for a store
// that passed the plan and has been down since.
func longBacklog(t *trial, n int) (*process, error) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("uploadId") {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, "<Error><Code>NoSuchUpload</Code></Error>")
	}))
	defer store.Close()
	if err := t.write("in", numbered(n, numberedRow)); err != nil {
		return nil, err
	}
	k, err := t.apply(toBucket(store.URL, "max_rows = 1"))
	if err != nil {
		return nil, err
	}
	err = k.await("the backlog", 20*time.Millisecond, func() bool {
		report, _ := status.Read(state.Dir(t.path(".kayak"))) // it may be in mid-write
		return len(report.Pipelines) == 1 && report.Pipelines[0].RowsIn == int64(n)
	})
	_ = k.cmd.Process.Kill() // a stop would wait for the store
	<-k.done
	return k, err
}
