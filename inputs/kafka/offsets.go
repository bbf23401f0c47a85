package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Partition names one partition of a topic.
type Partition struct {
	Topic  string
	Number int32
}

// String is how rejects, gaps and errors name p.
func (p Partition) String() string { return fmt.Sprintf("kafka://%s/%d", p.Topic, p.Number) }

// offsets holds one for each partition.
type offsets map[Partition]int64

// admin asks the cluster about the input's topics and group.
type admin struct {
	*kadm.Client
	topics []string
	group  string
}

func (c *Consumer) admin(client *kgo.Client) admin {
	return admin{kadm.NewClient(client), c.Input.Topics, c.Input.Group}
}

// starts returns the oldest offsets that retention has left.
func (a admin) starts(ctx context.Context) (offsets, error) {
	return listed(a.ListStartOffsets(ctx, a.topics...))
}

// stableEnds returns the offsets before which no transaction is open.
func (a admin) stableEnds(ctx context.Context) (offsets, error) {
	return listed(a.ListCommittedOffsets(ctx, a.topics...))
}

// ends returns the offsets that the next records will get.
func (a admin) ends(ctx context.Context) (offsets, error) {
	return listed(a.ListEndOffsets(ctx, a.topics...))
}

func listed(list kadm.ListedOffsets, err error) (offsets, error) {
	found := make(offsets)
	list.Each(func(o kadm.ListedOffset) {
		if found[Partition{o.Topic, o.Partition}] = o.Offset; o.Err != nil {
			err = fmt.Errorf("topic %s: %w", o.Topic, o.Err)
		}
	})
	return found, err
}

// commits returns those that the group has.
func (a admin) commits(ctx context.Context) (map[Partition]kadm.Offset, error) {
	answers, err := a.FetchOffsets(ctx, a.group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil, nil
	} else if err == nil {
		err = answers.Error()
	}
	found := make(map[Partition]kadm.Offset)
	answers.Each(func(o kadm.OffsetResponse) {
		if o.At >= 0 {
			found[Partition{o.Topic, o.Partition}] = o.Offset
		}
	})
	return found, err
}
