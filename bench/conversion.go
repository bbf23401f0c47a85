package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"
)

// conversion is a job that reads a file to its end and writes its rows.
type conversion struct {
	name string
	from input
	to   format
	unit unit // MB/s of input, if left out

	// What kayak's declarations add, as HCL.
	input   string // in place of the file "in" as ndjson
	output  string // in place of parts in a directory
	steps   string // blocks between input and output
	writing string // settings of the output

	piped  bool   // the input is each program's standard input
	keeps  string // if set, only the rows that contain this text are due in the output
	memory int64  // the goal for kayak's peak
	peers  []peer
}

// peer is another program's way to do a conversion.
type peer struct {
	program program
	lead    float64
	run     func(*trial) (*process, error)
}

func (c conversion) job() job {
	j := job{name: c.name, unit: cmp.Or(c.unit, megabytesPerSecond), memory: c.memory}
	j.entrants = []entrant{{program: kayak, run: c.withKayak}}
	for _, p := range c.peers {
		j.entrants = append(j.entrants, entrant{program: p.program, lead: p.lead, run: func(t *trial) (sample, error) {
			if p.program == dd {
				return conversion{from: c.from}.measure(t, p.run) // it converts nothing
			}
			return c.measure(t, p.run)
		}})
	}
	return j
}

func (c conversion) withKayak(t *trial) (sample, error) {
	return c.measure(t, func(t *trial) (*process, error) {
		input, output := cmp.Or(c.input, fromFile("in")), cmp.Or(c.output, toDisk("rows", c.to.settings(), c.writing))
		if err := t.declare(block(`pipeline "rows"`, input, c.steps, output)); err != nil {
			return nil, err
		}
		return t.finish(kayak, kayakArgs("apply", "--once")...)
	})
}

func (c conversion) measure(t *trial, run func(*trial) (*process, error)) (sample, error) {
	size, err := t.link(c.from)
	if err != nil {
		return sample{}, err
	}
	want, err := t.rowsWith(c.from, c.keeps)
	if err != nil {
		return sample{}, err
	}
	if err := t.warmMemory(size); err != nil {
		return sample{}, err
	}
	if c.piped {
		f, err := os.Open(t.path("in"))
		if err != nil {
			return sample{}, err
		}
		defer f.Close()
		t.stdin = f
	}
	p, err := run(t)
	if err != nil {
		return sample{}, err
	}
	s := sample{value: float64(size) / 1e6 / p.took.Seconds(), usage: p.usage}
	if c.unit == milliseconds {
		s.value = millis(p.took)
	}
	s.output, err = t.check(c.to, want, want)
	return s, err
}

// warmMemory writes a file and drops it. A virtual machine hands idle memory back
// to its host, and whoever ran after a pause would pay to fetch it again.
func (t *trial) warmMemory(size int64) error {
	f, err := os.Create(t.path("warm"))
	if err != nil {
		return err
	}
	for block, left := make([]byte, mib), min(3*size, 2<<30); left > 0 && err == nil; left -= mib {
		_, err = f.Write(block)
	}
	return errors.Join(err, f.Close(), os.Remove(f.Name()))
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// duck is DuckDB, with its default of a thread a core, writing the rows of a query.
func duck(lead float64, query, options string) peer {
	return peer{duckDB, lead, func(t *trial) (*process, error) {
		return t.finish(duckDB, "-c", fmt.Sprintf("set autoinstall_known_extensions = false; copy (%s) to 'out/rows' (%s)", query, options))
	}}
}

// bareCopy is no peer, since it looks at no row. It shows what the disk allows.
var bareCopy = peer{program: dd, run: func(t *trial) (*process, error) {
	return t.finish(dd, "if=in", "of=out/rows", "bs=512k", "conv=fdatasync")
}}
