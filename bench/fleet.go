package main

import (
	"fmt"
	"time"
)

// The jobs in this file are about many pipelines. Pipeline N follows the file
// logs/N/app.ndjson, which holds one row, and writes to out/N.

const fleetRow = "{\"ok\":true}\n"

// fleet writes the inputs of n pipelines, and returns a block for each.
func (t *trial) fleet(n int) (blocks []string, err error) {
	for i := range n {
		if err := t.write(fmt.Sprintf("logs/%d/app.ndjson", i), fleetRow); err != nil {
			return nil, err
		}
		blocks = append(blocks, block(fmt.Sprintf(`pipeline "p%d"`, i), fromFile(fmt.Sprintf("logs/%d/*.ndjson", i)), toDisk(fmt.Sprint(i))))
	}
	return blocks, nil
}

// applyFleet starts kayak on those pipelines, and waits until each has landed its row.
func (t *trial) applyFleet(blocks []string) (*process, error) {
	k, err := t.apply(blocks...)
	if err != nil {
		return nil, err
	}
	landed := func() bool { return t.bytesIn("out") == int64(len(blocks)*len(fleetRow)) }
	if err := k.await("a row from each pipeline", 100*time.Millisecond, landed); err != nil {
		return nil, err
	}
	time.Sleep(time.Duration(t.scaled(1000)) * time.Millisecond) // for the first checkpoints
	return k, nil
}

// editing is the job of adding a pipeline beside those that run. It takes from
// the save until the new one's row is in its output.
func editing(name string, pipelines int, atMost float64) job {
	run := func(t *trial) (sample, error) {
		n := t.scaled(pipelines)
		blocks, err := t.fleet(n + 1)
		if err != nil {
			return sample{}, err
		}
		k, err := t.applyFleet(blocks[:n])
		if err != nil {
			return sample{}, err
		}
		began := time.Now()
		if err := t.declare(blocks...); err != nil {
			return sample{}, err
		}
		if err := k.await("the edit", time.Millisecond, func() bool { return t.bytesIn(fmt.Sprint("out/", n)) > 0 }); err != nil {
			return sample{}, err
		}
		took := time.Since(began)
		if err := k.stop(); err != nil {
			return sample{}, err
		}
		_, err = t.check(format{}, n+1, n+1)
		return sample{value: millis(took), usage: k.usage}, err
	}
	return job{name: name, unit: milliseconds, atMost: atMost, entrants: []entrant{{program: kayak, run: run}}}
}

// idling is the job of following files that do not grow.
func idling(name string, pipelines int, percent float64, memory int64) job {
	run := func(t *trial) (sample, error) {
		blocks, err := t.fleet(t.scaled(pipelines))
		if err != nil {
			return sample{}, err
		}
		k, err := t.applyFleet(blocks)
		if err != nil {
			return sample{}, err
		}
		pid, span := k.cmd.Process.Pid, time.Duration(t.scaled(10_000))*time.Millisecond
		before := cpuTime(pid)
		time.Sleep(span)
		s := sample{value: 100 * (cpuTime(pid) - before).Seconds() / span.Seconds()}
		instances, watches := inotifyUse(pid)
		s.note = fmt.Sprintf("(inotify instances: %d, watches: %d)", instances, watches)
		if err := k.stop(); err != nil {
			return sample{}, err
		}
		s.usage = k.usage
		_, err = t.check(format{}, len(blocks), len(blocks))
		return s, err
	}
	return job{name: name, unit: unit{symbol: "% of a core", cost: true}, atMost: percent, memory: memory, entrants: []entrant{{program: kayak, run: run}}}
}
