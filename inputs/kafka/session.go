package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kayak/internal/retry"
	"kayak/internal/state"
)

// errReplaced says that the group has moved on to another generation.
var errReplaced = errors.New("the group has taken the partition back")

// session is one generation of the group, as one member sees it.
type session struct {
	*Consumer
	member     *kgo.Client
	memberID   string
	generation int32
	partitions []Partition

	stopReading context.CancelFunc
	abort       context.CancelFunc
	done        chan struct{}
	err         error // set before done is closed
}

// begin starts a session. It calls end if the whole of Run should end.
func (c *Consumer) begin(ctx, reading context.Context, end context.CancelCauseFunc, member *kgo.Client, assigned map[string][]int32) {
	s := &session{Consumer: c, member: member, done: make(chan struct{})}
	s.memberID, s.generation = member.GroupMetadata()
	for topic, numbers := range assigned {
		for _, n := range numbers {
			s.partitions = append(s.partitions, Partition{topic, n})
		}
	}
	ctx, s.abort = context.WithCancel(ctx)
	reading, s.stopReading = context.WithCancel(reading)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = s
	go func() {
		defer close(s.done)
		switch err := s.run(ctx, reading); {
		case err == nil && c.Once && reading.Err() == nil:
			end(nil)
		case errors.Is(err, errReplaced):
			member.ForceRebalance()
		case err != nil && !errors.Is(err, context.Canceled):
			s.err = err
			end(err)
		}
	}()
}

// finish ends the session, if any, leaving it that long to publish.
func (c *Consumer) finish(grace time.Duration) {
	c.mu.Lock()
	s := c.session
	c.mu.Unlock()
	if s == nil {
		return
	}
	if grace == 0 {
		s.abort()
	}
	s.stopReading()
	defer time.AfterFunc(grace, s.abort).Stop()
	<-s.done
	s.abort()
}

// wait returns the result of the latest session, once that has ended.
func (c *Consumer) wait() error {
	c.mu.Lock()
	s := c.session
	c.mu.Unlock()
	if s == nil {
		return nil
	}
	<-s.done
	return s.err
}

// run lands the session's partitions until reading ends or, under Once, until
// the group has landed everything.
func (s *session) run(ctx, reading context.Context) error {
	s.Log.Info("joined the group", "group", s.Input.Group, "partitions", len(s.partitions))
	for pauses := retry.NewBackOff(); len(s.partitions) > 0; {
		err := s.read(ctx, reading)
		if err == nil {
			break
		} else if !errors.Is(err, errMoved) {
			return err
		}
		// Starting again from the commits finds out what is missing.
		if !retry.Sleep(reading, pauses.NextBackOff()) {
			return nil
		}
	}
	for s.Once && reading.Err() == nil && !s.allLanded(reading) {
		retry.Sleep(reading, time.Second)
	}
	return nil
}

// allLanded reports whether the group, by any replica, has passed the last offsets.
func (s *session) allLanded(ctx context.Context) bool {
	commits, err := s.admin(s.member).commits(ctx)
	for p, last := range s.last {
		if commit, ok := commits[p]; !ok || commit.At < last {
			return false
		}
	}
	return err == nil
}

// claim finds where each partition stands.
func (s *session) claim(ctx context.Context) (claims []*Claim, err error) {
	a := s.admin(s.member)
	commits, err := a.commits(ctx)
	if err != nil {
		return nil, err
	}
	starts, startsErr := a.starts(ctx)
	ends, endsErr := a.ends(ctx)
	if err := errors.Join(startsErr, endsErr); err != nil {
		return nil, err
	}
	for _, p := range s.partitions {
		start, hasStart := starts[p]
		end, hasEnd := ends[p]
		if !hasStart || !hasEnd {
			return nil, fmt.Errorf("%s has no offsets yet", p)
		}
		c := newClaim(s, p)
		if commit, ok := commits[p]; ok {
			c.Mark, c.Err = state.ParseMark(commit.At, commit.Metadata)
			c.confine(start, end)
		} else {
			c.Mark.Offset, c.Unsaved = max(start, s.first[p]), true
		}
		c.next.Store(c.Mark.Offset)
		c.end.Store(end)
		claims = append(claims, c)
	}
	return claims, nil
}

// commit saves a mark under the session's generation.
func (s *session) commit(ctx context.Context, p Partition, mark state.Mark) error {
	metadata, err := mark.Metadata()
	if err != nil {
		return err
	}
	partition := kmsg.NewOffsetCommitRequestTopicPartition()
	partition.Partition, partition.Offset, partition.Metadata = p.Number, mark.Offset, &metadata
	return s.insist(ctx, func() error {
		req := kmsg.NewPtrOffsetCommitRequest()
		req.Group, req.MemberID, req.Generation = s.Input.Group, s.memberID, s.generation
		req.Topics = []kmsg.OffsetCommitRequestTopic{{Topic: p.Topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{partition}}}
		resp, err := req.RequestWith(ctx, s.member)
		if err != nil {
			return err
		}
		if len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
			return errors.New("the broker's answer to a commit names no partition")
		}
		err = kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
		if errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.RebalanceInProgress) {
			return errReplaced
		}
		return err
	})
}
