package main

import (
	"bytes"
	"fmt"
	"net"
	"runtime"
	"strings"
	"time"

	"kayak/internal/testkit/rowgen"
)

const connections = 64

// wrkScript posts the file "body", and ends with one line of counts.
const wrkScript = `
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = io.open("body"):read("*a")
function done(s, latency)
  local e = s.errors
  io.write(string.format("counts: %d %d %d %d\n", s.requests, e.connect + e.read + e.write + e.status, s.duration, latency:percentile(99)))
end
`

// server starts a program that takes rows at an address, and writes them to "out".
type server func(t *trial, address string) (*process, error)

// posting is the job of taking requests of that many rows from wrk.
func posting(name string, rows int, lead float64) job {
	way := func(p program, lead float64, serve server) entrant {
		return entrant{program: p, needs: []program{wrk}, lead: lead, run: func(t *trial) (sample, error) { return t.post(rows, serve) }}
	}
	tuned := fluentBit
	tuned.name += ", a worker a core"
	return job{name: name, unit: unit{symbol: " rows/s"}, entrants: []entrant{
		way(kayak, 0, kayakServes), way(fluentBit, lead, fluentServes(1)), way(tuned, lead, fluentServes(runtime.NumCPU())),
	}}
}

func kayakServes(t *trial, address string) (*process, error) {
	return t.apply(block(`pipeline "rows"`, block(`input "http" "in"`, fmt.Sprintf("listen = %q", address)), toDisk("rows")))
}

func fluentServes(workers int) server {
	return func(t *trial, address string) (*process, error) {
		host, port, _ := net.SplitHostPort(address)
		return t.startFluentBit(fmt.Sprintf("[INPUT]\nname http\nlisten %s\nport %s\nworkers %d\n", host, port, workers), toJSONFile)
	}
}

func (t *trial) post(rows int, serve server) (sample, error) {
	address, err := freeAddress()
	if err != nil {
		return sample{}, err
	}
	if err := t.warmMemory(int64(t.scaled(rows * 3_000_000))); err != nil {
		return sample{}, err
	}
	p, err := serve(t, address)
	if err != nil {
		return sample{}, err
	}
	if err := p.await("its port", 10*time.Millisecond, func() bool { return isOpen(address) }); err != nil {
		return sample{}, err
	}
	load, err := t.load(address, rows)
	if err != nil {
		return sample{}, err
	}
	if err := p.stop(); err != nil {
		return sample{}, err
	}
	s := sample{
		value: float64(load.answered*rows) / load.took.Seconds(),
		note:  fmt.Sprintf("(p99 %s ms)", number(millis(load.p99))),
		usage: p.usage,
	}
	// wrk leaves a request unanswered on each connection, which may have landed.
	s.output, err = t.check(format{}, load.answered*rows, (load.answered+connections)*rows)
	return s, err
}

// load is what wrk saw.
type load struct {
	answered  int
	took, p99 time.Duration
}

func (t *trial) load(address string, rows int) (l load, err error) {
	var body strings.Builder
	if err := rowgen.Write(&body, rowgen.Nested, rows, 1); err != nil {
		return l, err
	}
	for name, content := range map[string]string{"body": body.String(), "post.lua": wrkScript} {
		if err := t.write(name, content); err != nil {
			return l, err
		}
	}
	p, err := t.finish(wrk, "--threads=1", fmt.Sprint("--connections=", connections), fmt.Sprint("--duration=", t.scaled(3)),
		"--script=post.lua", "http://"+address+"/")
	if err != nil {
		return l, err
	}
	var failed int
	_, counts, _ := bytes.Cut(p.output.Bytes(), []byte("counts:"))
	if _, err := fmt.Sscan(string(counts), &l.answered, &failed, &l.took, &l.p99); err != nil || failed > 0 {
		return l, p.failure("not every request got a 2xx")
	}
	l.took, l.p99 = l.took*time.Microsecond, l.p99*time.Microsecond
	return l, nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func isOpen(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
