package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

const mib = 1 << 20

// unit is what a job is measured in.
type unit struct {
	symbol string
	cost   bool // less is better
}

var (
	megabytesPerSecond = unit{symbol: " MB/s"}
	milliseconds       = unit{symbol: " ms", cost: true}
)

const tableHeader = `| job | program | result | kayak's lead | goal | CPU s | peak MiB | output MB |
|---|---|--:|--:|---|--:|--:|--:|
`

// printJob prints a line for each entrant.
func printJob(w io.Writer, j job, results []result) {
	for i, r := range results {
		var name, value, lead, cpu, peak, output string
		var goals []string
		if i == 0 {
			name = j.name
		}
		switch {
		case r.absent != "":
			value = r.absent + " is absent"
		case r.err != nil:
			value = "**failed**"
		default:
			s := r.median()
			value = strings.TrimSpace(number(s.value) + j.unit.symbol + " " + s.note)
			cpu, peak, output = fmt.Sprintf("%.2f", s.cpu.Seconds()), fmt.Sprint(s.peak/mib), number(float64(s.output)/1e6)
			if s.output == 0 {
				output = ""
			}
			if i == 0 {
				goals = j.goals(s)
			} else if ours := results[0]; ours.err == nil && ours.absent == "" {
				times := j.unit.lead(ours.median().value, s.value)
				lead = number(times) + "x"
				if r.lead > 0 {
					goals = append(goals, verdict(fmt.Sprintf("%gx", r.lead), times >= r.lead))
				}
			}
		}
		fmt.Fprintf(w, "| %s |\n", strings.Join([]string{name, r.program.name, value, lead, strings.Join(goals, ", "), cpu, peak, output}, " | "))
	}
}

// lead returns how many times better ours is than theirs.
func (u unit) lead(ours, theirs float64) float64 {
	if u.cost {
		return theirs / ours
	}
	return ours / theirs
}

// goals judges kayak's sample.
func (j job) goals(s sample) (verdicts []string) {
	if j.atMost > 0 {
		verdicts = append(verdicts, verdict(fmt.Sprintf("%g%s", j.atMost, j.unit.symbol), s.value <= j.atMost))
	}
	if j.memory > 0 {
		verdicts = append(verdicts, verdict(fmt.Sprintf("%d MiB", j.memory/mib), s.peak <= j.memory))
	}
	return verdicts
}

func verdict(goal string, met bool) string {
	if met {
		return goal + " met"
	}
	return goal + " **missed**"
}

// number keeps three digits or more.
func number(x float64) string {
	if x >= 100 {
		return humanize.Comma(int64(math.Round(x)))
	}
	return fmt.Sprintf("%.3g", x)
}
