package main

import (
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"kayak/internal/testkit/rowgen"
)

// tailDelay is the job of passing single lines on as they are appended.
func tailDelay(name string, lines int, atMost float64) job {
	run := func(t *trial) (sample, error) { return t.appendLines(t.scaled(lines)) }
	return job{name: name, unit: milliseconds, atMost: atMost, entrants: []entrant{{program: kayak, run: run}}}
}

// appendLines measures the 99th percentile of the time until a line is in the output.
func (t *trial) appendLines(lines int) (sample, error) {
	in, err := os.Create(t.path("in"))
	if err != nil {
		return sample{}, err
	}
	defer in.Close()
	k, err := t.apply(block(`pipeline "rows"`, fromFile("in"), toDisk("rows")))
	if err != nil {
		return sample{}, err
	}
	var (
		random  = rand.New(rand.NewPCG(1, 0))
		delays  []time.Duration
		written int64
	)
	for id := range 1 + lines {
		line := append(rowgen.Nested(nil, id, random), '\n')
		written += int64(len(line))
		began := time.Now()
		if _, err := in.Write(line); err != nil {
			return sample{}, err
		}
		if err := k.await("a line", 100*time.Microsecond, func() bool { return t.bytesIn("out") >= written }); err != nil {
			return sample{}, err
		}
		if id > 0 { // the first waits for kayak to start
			delays = append(delays, time.Since(began))
		}
		// Uneven pauses keep the lines from falling into step with a timer.
		time.Sleep(time.Duration(10+random.IntN(30)) * time.Millisecond)
	}
	if err := k.stop(); err != nil {
		return sample{}, err
	}
	slices.Sort(delays)
	_, err = t.check(format{}, 1+lines, 1+lines)
	return sample{value: millis(delays[lines*99/100]), usage: k.usage}, err
}
