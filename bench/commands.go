package main

import (
	"bytes"
	"fmt"
	"strings"
)

// command is the job of running a command on many pipelines, and OpenTofu's on
// as many resources. Each has its own block, which OpenTofu plans faster than a
// for_each. says returns a part of what the program must print, given how many
// blocks it was shown.
func command(name string, pipelines int, lead float64, args []string, says func(blocks int) string) job {
	withKayak := func(t *trial) (sample, error) {
		n := t.scaled(pipelines)
		if err := t.declareFleet(n); err != nil {
			return sample{}, err
		}
		return t.command(says(n+1), kayak, args...) // the connection counts too
	}
	withOpenTofu := func(t *trial) (sample, error) {
		n := t.scaled(pipelines)
		var blocks []string
		for i := range n {
			blocks = append(blocks, block(fmt.Sprintf(`resource "terraform_data" "p%d"`, i), fmt.Sprintf(`input = "%d"`, i)))
		}
		if err := t.write("main.tf", strings.Join(blocks, "")); err != nil {
			return sample{}, err
		}
		return t.command(says(n), openTofu, args[0], "-no-color")
	}
	return job{name: name, unit: milliseconds, entrants: []entrant{{program: kayak, run: withKayak}, {program: openTofu, lead: lead, run: withOpenTofu}}}
}

func planning(name string, pipelines int, lead float64) job {
	return command(name, pipelines, lead, kayakArgs("plan"), func(blocks int) string { return fmt.Sprintf("Plan: %d to add,", blocks) })
}

func validating(name string, pipelines int) job {
	return command(name, pipelines, 2, []string{"validate", "conf"}, func(int) string { return " valid" })
}

// formatting has no peer, since OpenTofu's blocks are far shorter.
func formatting(name string, pipelines int) job {
	run := func(t *trial) (sample, error) {
		if err := t.declareFleet(t.scaled(pipelines)); err != nil {
			return sample{}, err
		}
		return t.command("main.hcl", kayak, "fmt", "conf")
	}
	return job{name: name, unit: milliseconds, entrants: []entrant{{program: kayak, run: run}}}
}

// reporting is the job of showing the status of pipelines that have run.
func reporting(name string, pipelines int) job {
	run := func(t *trial) (sample, error) {
		if _, err := manyPipelines(t, t.scaled(pipelines)); err != nil {
			return sample{}, err
		}
		return t.command(fmt.Sprint("p", t.scaled(pipelines)-1), kayak, "status")
	}
	return job{name: name, unit: milliseconds, entrants: []entrant{{program: kayak, run: run}}}
}

func (t *trial) declareFleet(n int) error {
	blocks, err := t.fleet(n)
	if err != nil {
		return err
	}
	return t.declare(blocks...)
}

func (t *trial) command(says string, with program, args ...string) (sample, error) {
	p, err := t.finish(with, args...)
	if err != nil {
		return sample{}, err
	}
	if !bytes.Contains(p.output.Bytes(), []byte(says)) {
		return sample{}, p.failure(fmt.Sprintf("it does not say %q", says))
	}
	return sample{value: millis(p.took), usage: p.usage}, nil
}
