package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/state"
)

const topic = "rows"

var (
	kafka = program{name: "Kafka", command: "java"}
	// franzGo runs inside the benchmark.
	franzGo = program{name: "franz-go, discarding"}
)

// consuming is the job of reading a topic from a Kafka on loopback. All runs
// share the broker, and each has a group of its own.
func consuming(name string, from input, partitions int32, lead float64, memory int64) job {
	b := &broker{from: from, partitions: partitions}
	return job{name: name, unit: megabytesPerSecond, memory: memory, serve: b.start, entrants: []entrant{
		{program: kayak, needs: []program{kafka}, run: b.land},
		{program: franzGo, needs: []program{kafka}, lead: lead, run: b.discard},
	}}
}

func kafkaScript() string {
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "..", "scripts", "kafka")
}

type broker struct {
	from       input
	partitions int32
	address    string
}

// start serves the rows, and reads them once so that no entrant meets a cold JVM.
func (b *broker) start(t *trial) (err error) {
	if b.address, err = freeAddress(); err != nil {
		return err
	}
	controller, err := freeAddress()
	if err != nil {
		return err
	}
	server, err := t.start(kafka, "run", t.path("kafka"),
		"listeners=PLAINTEXT://"+b.address+",CONTROLLER://"+controller, "controller.quorum.voters=1@"+controller)
	if err != nil {
		return err
	}
	err = server.await("Kafka", 50*time.Millisecond, func() bool { return isOpen(b.address) })
	if err == nil {
		err = b.produce(t)
	}
	if err == nil {
		_, err = b.discard(t)
	}
	return err
}

func (b *broker) produce(t *trial) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.address), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()), kgo.MaxBufferedRecords(100_000))
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).CreateTopic(t.ctx, b.partitions, 1, nil, topic); err != nil {
		return err
	}
	if _, err := t.link(b.from); err != nil {
		return err
	}
	rows, err := os.ReadFile(t.path("in"))
	if err != nil {
		return err
	}
	sent := kgo.AbortingFirstErrPromise(client)
	for row := range strings.Lines(string(rows)) {
		client.Produce(t.ctx, &kgo.Record{Topic: topic, Value: []byte(strings.TrimSuffix(row, "\n"))}, sent.Promise())
	}
	return errors.Join(client.Flush(t.ctx), sent.Err())
}

func (b *broker) land(t *trial) (sample, error) {
	return conversion{from: b.from}.measure(t, func(t *trial) (*process, error) {
		input := block(`input "kafka" "in"`, "connection = connection.kafka.bus", fmt.Sprintf("topics = [%q]\ngroup = %q", topic, state.NewID()))
		err := t.declare(block(`connection "kafka" "bus"`, fmt.Sprintf("brokers = [%q]", b.address)), block(`pipeline "rows"`, input, toDisk("rows")))
		if err != nil {
			return nil, err
		}
		return t.finish(kayak, kayakArgs("apply", "--once")...)
	})
}

// discard is a group consumer with the library's defaults. Its time ends with
// the last record, so it neither commits nor leaves the group within it.
func (b *broker) discard(t *trial) (sample, error) {
	runtime.GC()
	began, cpu := time.Now(), ownCPU()
	client, err := kgo.NewClient(kgo.SeedBrokers(b.address), kgo.ConsumeTopics(topic), kgo.ConsumerGroup(state.NewID()))
	if err != nil {
		return sample{}, err
	}
	defer client.Close()
	size := 0
	for left := t.scaled(b.from.rows); left > 0; {
		fetches := client.PollFetches(t.ctx)
		if err := errors.Join(fetches.Err(), context.Cause(t.ctx)); err != nil {
			return sample{}, err
		}
		for r := range fetches.RecordsAll() {
			left, size = left-1, size+len(r.Value)+len("\n")
		}
	}
	return sample{value: float64(size) / 1e6 / time.Since(began).Seconds(), cpu: ownCPU() - cpu}, nil
}

func ownCPU() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it fails only for wrong arguments
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
