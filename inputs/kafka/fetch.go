package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"kayak/internal/retry"
)

const (
	// clients share the partitions. One alone would inflate a broker's answer
	// while the other cores wait for it.
	clients = 2
	// fetchBytes bounds what a client holds from each broker, before it is inflated.
	fetchBytes = 3 << 20
	// maxInflated is the limit on one of a producer's batches.
	maxInflated = 128 << 20
	// lookEvery is how often to ask where the partitions end.
	lookEvery = 2 * time.Second
)

// errMoved says that a partition no longer has the offset that is to be read.
var errMoved = errors.New("the offset is out of range")

func fetchOptions() []kgo.Opt {
	return []kgo.Opt{
		// The markers of transactions are no rows, but they move the position.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(fetchBytes), kgo.MaxDecompressBatchBytes(maxInflated), kgo.WithPools(&fetchPools),
	}
}

// read claims the partitions and feeds them to Land.
func (s *session) read(ctx, reading context.Context) error {
	var claims []*Claim
	if err := s.insist(reading, func() (err error) {
		claims, err = s.claim(reading)
		return err
	}); err != nil {
		return err
	}
	reading, stop := context.WithCancel(reading)
	for _, c := range claims {
		c.reading = reading.Done()
	}
	s.setClaims(claims)
	defer s.setClaims(nil)
	var fetchers errgroup.Group
	for share := range slices.Chunk(claims, (len(claims)+clients-1)/clients) {
		fetchers.Go(func() error {
			defer stop()
			return s.fetch(reading, share)
		})
	}
	err := s.Land(ctx, claims)
	stop()
	return cmp.Or(err, fetchers.Wait())
}

// fetch reads for some claims until ctx ends. The client is new, so it holds
// no record from an earlier reading.
func (s *session) fetch(ctx context.Context, claims []*Claim) error {
	byPartition, from := make(map[Partition]*Claim), make(map[string]map[int32]kgo.Offset)
	for _, c := range claims {
		if byPartition[c.Partition] = c; from[c.Topic] == nil {
			from[c.Topic] = make(map[int32]kgo.Offset)
		}
		from[c.Topic][c.Number] = kgo.NoResetOffset().At(c.Mark.Offset)
	}
	client, err := newClient(s.Input.Connection, append(fetchOptions(), kgo.ConsumePartitions(from), kgo.ConsumeResetOffset(kgo.NoResetOffset()))...)
	if err != nil {
		return err
	}
	defer client.Close()
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watcher.Go(func() { s.watchEnds(ctx, client, claims) })
	return s.deal(ctx, client, byPartition)
}

func (c *Consumer) setClaims(claims []*Claim) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.claims = claims
}

// deal hands fetched records to their claims, until ctx ends.
func (s *session) deal(ctx context.Context, client *kgo.Client, claims map[Partition]*Claim) (err error) {
	for err == nil && ctx.Err() == nil {
		client.PollFetches(ctx).EachPartition(func(fetched kgo.FetchTopicPartition) {
			p := Partition{fetched.Topic, fetched.Partition}
			if c := claims[p]; c != nil && len(fetched.Records) > 0 {
				c.end.Store(fetched.LastStableOffset)
				select {
				case c.fetched <- fetched.Records:
				case <-c.released:
					client.PauseFetchPartitions(map[string][]int32{p.Topic: {p.Number}})
				case <-ctx.Done():
				}
			}
			_, truncated := errors.AsType[*kgo.ErrDataLoss](fetched.Err)
			switch {
			case fetched.Err == nil || ctx.Err() != nil:
			case truncated || errors.Is(fetched.Err, kerr.OffsetOutOfRange):
				err = errMoved
			default:
				err = fmt.Errorf("read %s: %w", p, explain(fetched.Err))
			}
		})
	}
	return err
}

// watchEnds keeps the lag current also while nothing is fetched, and moves on
// the claims that wait for records which compaction has removed.
func (s *session) watchEnds(ctx context.Context, client *kgo.Client, claims []*Claim) {
	seen := make(offsets)
	for retry.Sleep(ctx, lookEvery) {
		ends, err := s.admin(client).stableEnds(ctx)
		if ctx.Err() != nil {
			return
		}
		if s.report(err); err != nil {
			continue
		}
		for _, c := range claims {
			c.end.Store(ends[c.Partition])
			next := c.next.Load()
			if last, ok := seen[c.Partition]; ok && last == next && c.lag() > 0 && c.idle.Load() {
				select {
				case c.holes <- hole{next, skipHole(ctx, client, c.Partition, next)}:
				default:
				}
			}
			seen[c.Partition] = next
		}
	}
}

// hole is a run of offsets that hold no record.
type hole struct{ from, to int64 }

// skipHole returns the offset past any empty batches at from. The client passes
// over those in silence, which at the end of a partition looks like waiting.
func skipHole(ctx context.Context, client *kgo.Client, p Partition, from int64) int64 {
	topics, err := kadm.NewClient(client).ListTopics(ctx, p.Topic)
	if err != nil {
		return from
	}
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = p.Number, from, 64<<10
	req := kmsg.NewPtrFetchRequest()
	req.IsolationLevel = 1 // committed records only
	req.Topics = []kmsg.FetchRequestTopic{{Topic: p.Topic, TopicID: topics[p.Topic].ID, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	resp, err := req.RequestWith(ctx, client.Broker(int(topics[p.Topic].Partitions[p.Number].Leader)))
	if err != nil || len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		return from
	}
	opts := kgo.ProcessFetchPartitionOpts{KeepControlRecords: true, Offset: from, IsolationLevel: kgo.ReadCommitted()}
	fetched, next := kgo.ProcessFetchPartition(opts, &resp.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if fetched.Err != nil || len(fetched.Records) > 0 {
		return from
	}
	return next
}
