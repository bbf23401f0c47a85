package kafka

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/retry"
	"kayak/schema"
)

const (
	// handover is how long a replica may go on publishing once the group wants
	// its partitions back. The next owner finishes what is left.
	handover = 10 * time.Second
	// leaving is how long it tries to tell the group that it is gone.
	leaving = 500 * time.Millisecond
)

// Consumer is one replica's place in a consumer group. Set its fields, then
// call Run once.
type Consumer struct {
	Input *schema.KafkaInput
	// Once ends Run when the group has landed all that the topics held at its start.
	Once bool
	// Land is called with the claims of each session, one call at a time. It
	// must return once their Next has failed, and soon after ctx ends.
	Land func(ctx context.Context, claims []*Claim) error
	Log  *slog.Logger

	first offsets // where to start a partition with no commit, if not at its oldest record
	last  offsets // under Once, where to end

	mu      sync.Mutex
	session *session // the latest, which may have ended; nil before the first
	claims  []*Claim
	failure error
}

// Run takes part in the group until stop is closed, Once is met, or a session
// fails. Parts may still be published after that, until ctx ends.
func (c *Consumer) Run(ctx context.Context, stop <-chan struct{}) error {
	reading, end := context.WithCancelCause(ctx)
	defer end(nil)
	go func() {
		select {
		case <-stop:
			end(nil)
		case <-reading.Done():
		}
	}()
	if err := c.survey(reading); err != nil {
		return ignoreEnd(reading, err)
	}

	connected, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	defer disconnect()
	timeout := schema.Seconds(c.Input.SessionTimeoutSecs)
	member, err := newClient(c.Input.Connection,
		kgo.WithContext(connected), kgo.ConsumerGroup(c.Input.Group), kgo.ConsumeTopics(c.Input.Topics...),
		kgo.SessionTimeout(timeout), kgo.HeartbeatInterval(min(timeout/3, time.Second)), kgo.MetadataMaxAge(time.Minute),
		// Each rebalance then takes back every partition, so a generation is a whole session.
		kgo.Balancers(kgo.RoundRobinBalancer()),
		// This client only holds the membership.
		kgo.DisableAutoCommit(),
		kgo.AdjustFetchOffsetsFn(func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return nil, nil
		}),
		kgo.OnPartitionsAssigned(func(_ context.Context, member *kgo.Client, assigned map[string][]int32) {
			c.begin(ctx, reading, end, member, assigned)
		}),
		kgo.OnPartitionsRevoked(func(context.Context, *kgo.Client, map[string][]int32) { c.finish(handover) }),
		kgo.OnPartitionsLost(func(context.Context, *kgo.Client, map[string][]int32) { c.finish(0) }),
	)
	if err != nil {
		return err
	}
	for reading.Err() == nil {
		if err := member.PollFetches(reading).Err(); err != nil && reading.Err() == nil {
			if isRefusal(err) {
				end(explain(err))
			}
			c.report(err)
		}
	}
	err = c.wait()
	time.AfterFunc(leaving, disconnect)
	member.Close()
	if cause := context.Cause(reading); err == nil && !errors.Is(cause, context.Canceled) {
		err = cause
	}
	return err
}

// survey notes, before joining, the offsets that depend on the time of starting.
func (c *Consumer) survey(ctx context.Context) error {
	client, err := newClient(c.Input.Connection)
	if err != nil {
		return err
	}
	defer client.Close()
	return c.insist(ctx, func() error {
		ends, err := c.admin(client).stableEnds(ctx)
		if c.Once {
			c.last = ends
		}
		if err != nil || c.Input.StartAt != schema.ReadLatest {
			return err
		}
		// A partition that is added to a topic later starts at its first record.
		commits, err := c.admin(client).commits(ctx)
		known := make(map[string]bool)
		for p := range commits {
			known[p.Topic] = true
		}
		c.first = maps.Clone(ends)
		maps.DeleteFunc(c.first, func(p Partition, _ int64) bool { return known[p.Topic] })
		return err
	})
}

// insist calls ask until it succeeds, the cluster refuses or ctx ends.
func (c *Consumer) insist(ctx context.Context, ask func() error) error {
	for pauses := retry.NewBackOff(); ; {
		err := ask()
		switch {
		case ctx.Err() != nil && err != nil:
			return ctx.Err()
		case isRefusal(err):
			return explain(err)
		case err == nil, errors.Is(err, errReplaced):
			c.report(nil)
			return err
		}
		c.report(err)
		if !retry.Sleep(ctx, pauses.NextBackOff()) {
			return ctx.Err()
		}
	}
}

// isRefusal reports whether the cluster will say the same until somebody acts.
func isRefusal(err error) bool {
	code, ok := errors.AsType[*kerr.Error](err)
	return ok && !code.Retriable && advice[code] != ""
}

func ignoreEnd(ctx context.Context, err error) error {
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// report sets what Problem says, and logs it unless that is known.
func (c *Consumer) report(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		if err = explain(err); c.failure == nil || c.failure.Error() != err.Error() {
			c.Log.Warn("trouble with Kafka; kayak keeps trying", "error", err)
		}
	}
	c.failure = err
}

// Problem returns what keeps the consumer from reading, or nil. Any goroutine may ask.
func (c *Consumer) Problem() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// Lag returns how many offsets of its partitions are unread. Any goroutine may ask.
func (c *Consumer) Lag() (lag int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, claim := range c.claims {
		lag += claim.lag()
	}
	return lag
}
