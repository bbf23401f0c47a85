package e2e

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/kafkatest"
	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

// sendSteadily produces numbered rows until stop is called, which returns them.
func (to topic) sendSteadily(partitions int) (stop func() string) {
	client := to.Client(to.t)
	ctx, cancel := context.WithCancel(to.t.Context())
	var (
		writer sync.WaitGroup
		sent   int
	)
	writer.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			for _, r := range to.records(int32(sent/20%partitions), rows(sent, sent+20)) {
				client.Produce(to.t.Context(), r, func(_ *kgo.Record, err error) {
					if err != nil && to.t.Context().Err() == nil {
						to.t.Error(err)
					}
				})
			}
			sent += 20
		}
	})
	return func() string {
		cancel()
		writer.Wait()
		testkit.Must(to.t, client.Flush(to.t.Context()))
		return rows(0, sent)
	}
}

func TestThreeReplicasLandEachRowOnceThroughEveryMishap(t *testing.T) {
	t.Parallel()
	t.Run("fake", func(t *testing.T) { mishaps(t, kafkatest.Fake(t), s3test.Fake(t)) })
	t.Run("real", func(t *testing.T) { mishaps(t, kafkatest.Real(t), s3test.MinIO(t)) })
}

func mishaps(t *testing.T, cluster *kafkatest.Cluster, store *s3test.Server) {
	const partitions, pastSession = 6, 3 * time.Second
	to := newTopic(t, cluster, partitions)
	p := newProject(t, store.HCL("lake")+to.pipeline(
		toS3("up", `format = "parquet"`, `partition_by = { rest = row.n % 2 }`, rotate("interval_secs", 0.3)),
		toDisk("out")))
	states := []string{"state0", "state1", "state2"}
	replicas := make([]*process, len(states))
	start := func(i int) {
		replicas[i] = p.apply("--state-dir", states[i])
		replicas[i].says("joined the group", 1)
	}
	// midUpload does something to a replica while an intent is surely unsettled.
	midUpload := func(act func()) {
		var done atomic.Bool
		once := sync.OnceFunc(func() { act(); done.Store(true) })
		defer store.Inject(s3test.AfterStore(func(string) { once() }))()
		testkit.Eventually(t, "an upload", done.Load)
	}
	kinds := []func(i int){
		func(i int) { replicas[i].stop(); start(i) },
		func(i int) { midUpload(replicas[i].kill); start(i) },
		func(i int) { midUpload(replicas[i].kill); states[i] += "-new"; start(i) },
		func(i int) {
			midUpload(func() { replicas[i].signal(syscall.SIGSTOP) })
			joined := replicas[i].count("joined the group")
			time.Sleep(pastSession)
			midUpload(func() { replicas[i].signal(syscall.SIGCONT) })
			replicas[i].says("joined the group", joined+1)
		},
	}
	if cluster.Fake == nil {
		kinds = append(kinds, func(int) { midUpload(cluster.Kill); cluster.Start(t) })
	}

	stop := to.sendSteadily(partitions)
	for i := range replicas {
		start(i)
	}
	random := rand.New(rand.NewPCG(*crashSeed, 0))
	rounds := *crashKills / 10
	if testing.Short() {
		rounds = 1
	}
	for range rounds {
		for _, kind := range random.Perm(len(kinds)) {
			kinds[kind](random.IntN(len(replicas)))
			time.Sleep(time.Duration(random.IntN(500)) * time.Millisecond)
		}
	}
	want := stop()
	testkit.Eventually(t, "the group to land every row", func() bool {
		var landed int64
		for _, commit := range to.Committed(t, to.name) {
			landed += commit.Offset
		}
		return landed == int64(strings.Count(want, "\n"))
	})
	for _, k := range replicas {
		k.stop()
	}
	wantEachOnce(t, asRows(t, store.Objects(t, "up/")), want)
	wantEachOnce(t, asRows(t, p.parts("data/out")), want)
	t.Logf("%d rows in %d objects", strings.Count(want, "\n"), len(store.Objects(t, "up/")))
}
