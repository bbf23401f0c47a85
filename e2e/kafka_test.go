package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/apply/status"
	"kayak/internal/kafkatest"
	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

// topic is a test's own topic, which the group of the same name reads.
type topic struct {
	*kafkatest.Cluster
	t    *testing.T
	name string
}

func newTopic(t *testing.T, cluster *kafkatest.Cluster, partitions int32, configs ...string) topic {
	t.Helper()
	name := strings.ReplaceAll(t.Name(), "/", ".")
	cluster.CreateTopic(t, name, partitions, configs...)
	return topic{cluster, t, name}
}

// pipeline declares the pipeline a, which reads the topic.
func (to topic) pipeline(blocks ...string) string {
	return fmt.Sprintf(`connection "kafka" "bus" { brokers = [%q] }
pipeline "a" {
  input "kafka" "in" {
    connection           = connection.kafka.bus
    topics               = [%q]
    group                = %[2]q
    session_timeout_secs = 2
  }
%s}
`, to.Brokers[0], to.name, strings.Join(blocks, "\n"))
}

func (to topic) records(partition int32, lines string) []*kgo.Record {
	return kafkatest.Records(to.name, partition, strings.Split(strings.TrimSuffix(lines, "\n"), "\n")...)
}

// send produces a record for each line.
func (to topic) send(partition int32, lines string) {
	to.t.Helper()
	to.Produce(to.t, to.records(partition, lines)...)
}

func (to topic) commit(partition int32) kafkatest.Commit {
	return to.Committed(to.t, to.name)[kafkatest.Partition{Topic: to.name, Index: partition}]
}

func (p *project) loseState() { testkit.Must(p.t, os.RemoveAll(p.path(".kayak"))) }

func TestKafka(t *testing.T) {
	t.Parallel()
	for kind, start := range map[string]func(testing.TB, ...kafkatest.Option) *kafkatest.Cluster{"fake": kafkatest.Fake, "real": kafkatest.Real} {
		t.Run(kind, func(t *testing.T) {
			cluster := start(t)
			for name, test := range map[string]func(*testing.T, *kafkatest.Cluster){
				"values":       valuesBecomeRowsOrRejects,
				"transactions": onlyCommittedRecordsLand,
				"triggers":     anyTriggerClosesTheRangeForAllOutputs,
				"shaping":      rowsAreShapedAndPartitioned,
				"retention":    recordsLostToRetentionAreAGap,
				"compaction":   compactedTopicsEndAndLand,
				"latest":       latestSkipsOnlyWhatWasThereAtFirst,
				"intent":       anotherReplicaFinishesAnIntentUnderTheSameNames,
				"settings":     anIntentUnderOtherSettingsStopsOnlyItsPartition,
				"edits":        editsReconcileOnALiveGroup,
				"outage":       aFailingOutputShowsAsLagAndLosesNothing,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(t, cluster)
				})
			}
		})
	}
}

func valuesBecomeRowsOrRejects(t *testing.T, cluster *kafkatest.Cluster) {
	to := newTopic(t, cluster, 2)
	records := kafkatest.Records(to.name, 1, `{"a": 1.10}`, "{\r\n  \"b\": [1e400,\n \"x  y\"]\n}\n", "a tombstone", "", `{"c":`, "{}\n{}", "\"caf\xe9\"", `7`)
	records[2].Value = nil
	to.Produce(t, records...)
	p := newProject(t, to.pipeline(toDisk("out")))
	wantText(t, p.apply("--once").exits(3), "Read 3 rows", "published 1 part", "rejected 3 rows")
	wantText(t, p.parts(".kayak/rejects/a").joined(), `"source":"kafka://`+to.name+`/1"`, `"offset":4,`, `"row":"{}\n{}"`, `"row_base64"`)

	p.loseState()
	wantText(t, p.once(), "Read 0 rows")
	wantRows(t, p.parts("data/out").joined(), `{"a": 1.10}`+"\n"+`{"b":[1e400,"x  y"]}`+"\n7\n")
	p.wantNoWorkFiles()
}

func onlyCommittedRecordsLand(t *testing.T, cluster *kafkatest.Cluster) {
	to := newTopic(t, cluster, 1)
	to.Begin(t, to.records(0, rows(0, 3))...).Commit(t)
	to.Begin(t, to.records(0, rows(100, 103))...).Abort(t)
	open := to.Begin(t, to.records(0, rows(3, 6))...)
	p := newProject(t, to.pipeline(toDisk("out")))
	p.once()
	wantRows(t, p.parts("data/out").joined(), rows(0, 3))
	open.Commit(t)
	p.once()
	wantRows(t, p.parts("data/out").joined(), rows(0, 6))
}

func anyTriggerClosesTheRangeForAllOutputs(t *testing.T, cluster *kafkatest.Cluster) {
	to, store := newTopic(t, cluster, 1), s3test.Fake(t)
	to.send(0, rows(0, 10)+"bad\n"+rows(10, 25)+"worse\n")
	p := newProject(t, store.HCL("lake")+to.pipeline(toDisk("out", rotate("max_rows", 10)), toS3("up", `format = "parquet"`, halfHourly)))
	p.apply("--once").exits(3)
	wantLines(t, p.parts("data/out"), 10, 10, 5)
	wantRows(t, p.parts("data/out").joined(), rows(0, 25))
	if uploaded := files(store.Objects(t, "up/")); len(uploaded) != 3 || asRows(t, uploaded) != rows(0, 25) {
		t.Errorf("got the objects %v, want the same rows in three", uploaded.names())
	}
	wantLines(t, p.parts(".kayak/rejects/a"), 1, 1)
}

func rowsAreShapedAndPartitioned(t *testing.T, cluster *kafkatest.Cluster) {
	to := newTopic(t, cluster, 2)
	records := kafkatest.Records(to.name, 1, `{"k":"a"}`, `{"k":"skip"}`, `{"k":"b"}`, `{"k":"a"}`, `{"k":"c"}`)
	records[0].Key = []byte("first")
	for i, r := range records {
		r.Timestamp = time.Now().UTC().Truncate(time.Hour).Add(time.Duration(i) * time.Second)
	}
	to.Produce(t, records...)
	p := newProject(t, to.pipeline(
		`filter { where = row.k != "skip" }`,
		`map { set = { at = "${source.partition}@${source.offset}", key = source.key, second = formatdate("s", source.received_at), ours = source.topic == "`+to.name+`" } }`,
		toDisk("out", `partition_by = { by = row.k }`, `max_open_parts = 2`)))
	p.once()
	wantRows(t, p.parts("data/out/by=a").joined(), `{"k":"a","at":"1@0","key":"first","second":"0","ours":true}
{"k":"a","at":"1@3","key":null,"second":"3","ours":true}
`)
	for folder, want := range map[string]int{"a": 2, "b": 1, "c": 1} {
		wantLines(t, p.parts("data/out/by="+folder), want)
	}
	if s := p.status().Pipelines[0]; s.RowsIn != 5 || s.RowsLanded != 4 || s.Outputs[0].PartsPublished != 3 {
		t.Errorf("got the status %+v", s)
	}
}

func recordsLostToRetentionAreAGap(t *testing.T, cluster *kafkatest.Cluster) {
	to := newTopic(t, cluster, 1)
	to.send(0, rows(0, 10))
	to.DeleteRecords(t, to.name, 0, 2) // before the group was there, which is no gap
	p := newProject(t, to.pipeline(toDisk("out")))
	p.once()
	to.send(0, rows(10, 30))
	to.DeleteRecords(t, to.name, 0, 25)
	wantText(t, p.apply("--once").exits(1), "offsets 10 to 24 were deleted")
	p.once()
	wantRows(t, p.parts("data/out").joined(), rows(2, 10)+rows(25, 30))
	if gaps := p.status().Pipelines[0].Gaps; len(gaps) != 1 || gaps[0].Records != 15 {
		t.Errorf("got the gaps %+v", gaps)
	}
}

func compactedTopicsEndAndLand(t *testing.T, cluster *kafkatest.Cluster) {
	if cluster.Fake != nil {
		t.Skip("it takes a real log cleaner")
	}
	to := newTopic(t, cluster, 1, "cleanup.policy=compact", "segment.ms=100", "min.cleanable.dirty.ratio=0.01", "delete.retention.ms=0")
	// Round 1 writes over round 0. Those from 500 on have other keys, and close segments.
	round := func(n int) {
		records := to.records(0, rows(10*n, 10*n+10))
		for i, r := range records {
			r.Key = fmt.Append(nil, n >= 500, i)
		}
		to.Produce(t, records...)
	}
	compacted := func() bool {
		reader := to.Client(t, kgo.ConsumeTopics(to.name))
		defer reader.Close()
		return reader.PollFetches(t.Context()).Records()[0].Offset > 0
	}
	round(0)
	round(1)
	sent := 500
	testkit.Eventually(t, "compaction", func() bool {
		time.Sleep(200 * time.Millisecond)
		round(sent)
		sent++
		return compacted()
	})
	p := newProject(t, to.pipeline(toDisk("out")))
	p.once()
	if got := p.parts("data/out").joined(); !strings.HasPrefix(got, rows(10, 20)) || !strings.HasSuffix(got, rows(10*sent-10, 10*sent)) {
		t.Errorf("got the rows:\n%s", got)
	}
	if gaps := p.status().Pipelines[0].Gaps; len(gaps) > 0 {
		t.Errorf("got the gaps %+v", gaps)
	}
}

func latestSkipsOnlyWhatWasThereAtFirst(t *testing.T, cluster *kafkatest.Cluster) {
	to := newTopic(t, cluster, 2)
	to.send(0, rows(100, 110))
	p := newProject(t, strings.Replace(to.pipeline(toDisk("out")), "group ", "start_at = \"latest\"\ngroup ", 1))
	p.once()
	to.send(0, rows(0, 5))
	to.send(1, rows(5, 10))
	p.once()
	wantEachOnce(t, p.parts("data/out").joined(), rows(0, 10))
}

// killAtUpload runs apply until its first upload has been stored.
func (p *project) killAtUpload(store *s3test.Server) {
	victim := make(chan *process, 1)
	defer store.Inject(s3test.AfterStore(func(string) { (<-victim).kill() }).On(s3test.PutObject).Times(1))()
	k := p.apply()
	victim <- k
	k.exits(-1)
}

func anotherReplicaFinishesAnIntentUnderTheSameNames(t *testing.T, cluster *kafkatest.Cluster) {
	to, store := newTopic(t, cluster, 1), s3test.Fake(t).Use(s3test.PutOnly)
	declared := func(trigger string) string {
		return store.HCL("lake") + to.pipeline(toS3("up", trigger), toDisk("out"), toDisk("packed", `compression = "zstd"`))
	}
	to.send(0, rows(0, 7))
	p := newProject(t, declared(rotate("interval_secs", 0.1)))
	p.killAtUpload(store)
	first := files(store.Objects(t, "")).names()
	wantText(t, to.commit(0).Metadata, `"intent"`)

	p.loseState()
	to.send(0, rows(7, 20))
	p.declare(declared(rotate("max_rows", 5)))
	p.once()
	uploaded := files(store.Objects(t, ""))
	if len(first) != 1 || !slices.Contains(uploaded.names(), first[0]) {
		t.Errorf("got %v, and then %v", first, uploaded.names())
	}
	for _, parts := range []files{uploaded, p.parts("data/out"), p.parts("data/packed")} {
		wantRows(t, asRows(t, parts), rows(0, 20))
	}
	p.wantNoWorkFiles()
}

func anIntentUnderOtherSettingsStopsOnlyItsPartition(t *testing.T, cluster *kafkatest.Cluster) {
	to, store := newTopic(t, cluster, 2), s3test.Fake(t)
	before := store.HCL("lake") + to.pipeline(toS3("up", rotate("max_rows", 5)))
	to.send(0, rows(0, 5))
	p := newProject(t, before)
	p.killAtUpload(store)

	to.send(1, rows(5, 10))
	p.declare(store.HCL("lake") + to.pipeline(toS3("up", `format = "csv"`, rotate("max_rows", 5))))
	wantText(t, p.apply("--once").exits(1), "offsets 0 to 4 were being published under other")
	k := p.apply()
	wantText(t, p.awaitStatus("a", "the stopped partition", inPhase(state.Degraded)).LastError, to.name+"/0", "apply the earlier declarations")
	p.declare(before)
	testkit.Eventually(t, "the intent to be settled", func() bool { return to.commit(0).Offset == 5 })
	k.stop()
	wantRows(t, asRows(t, store.Objects(t, "")), rows(0, 10))
}

func editsReconcileOnALiveGroup(t *testing.T, cluster *kafkatest.Cluster) {
	to := newTopic(t, cluster, 3)
	version := func(n int) string {
		return to.pipeline(toDisk("out", fmt.Sprintf("format = %q", []string{"ndjson", "parquet", "csv"}[n%3]), rotate("interval_secs", 0.02)))
	}
	p := newProject(t, version(0))
	k := p.apply()
	k.planned()
	sent := 0
	for n := 1; n <= 5; n++ {
		p.declare(version(n))
		for ; k.count("reloaded") < n; sent += 10 {
			to.send(int32(sent%3), rows(sent, sent+10))
		}
	}
	p.awaitRead("a", sent)
	k.stop()
	wantEachOnce(t, asRows(t, p.parts("data/out")), rows(0, sent))
	p.wantNoWorkFiles()
}

func aFailingOutputShowsAsLagAndLosesNothing(t *testing.T, cluster *kafkatest.Cluster) {
	to, store := newTopic(t, cluster, 1), s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+to.pipeline(toS3("up", rotate("max_rows", 10))))
	k := p.apply("--shutdown-timeout", "2s")
	k.says("joined the group", 1)
	heal := store.Inject(s3test.Answer(http.StatusServiceUnavailable, "ServiceUnavailable"))
	to.send(0, rows(0, 30))
	p.awaitStatus("a", "the failure", inPhase(state.Degraded))
	to.send(0, rows(30, 100))
	p.awaitStatus("a", "the lag", func(s status.Pipeline) bool { return s.LagRecords >= 70 })
	k.signal(syscall.SIGTERM)
	wantText(t, k.exits(1), "they are safe in Kafka")

	heal()
	p.once()
	wantRows(t, files(store.Objects(t, "")).joined(), rows(0, 100))
	p.wantNoWorkFiles()
}
