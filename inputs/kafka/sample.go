package kafka

import (
	"context"
	"maps"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/inputs"
	"kayak/schema"
)

// Sample sends the topics' records from the oldest on, until ctx ends or it has
// sent all that they held. It joins no group, and commits nothing.
func Sample(ctx context.Context, in *schema.KafkaInput, sink inputs.Sink) error {
	client, err := newClient(in.Connection, append(fetchOptions(), kgo.ConsumeTopics(in.Topics...))...)
	if err != nil {
		return err
	}
	defer client.Close()
	a := admin{Client: kadm.NewClient(client), topics: in.Topics}
	starts, err := a.starts(ctx)
	if err != nil {
		return explain(err)
	}
	unread, err := a.stableEnds(ctx)
	if err != nil {
		return explain(err)
	}
	maps.DeleteFunc(unread, func(p Partition, end int64) bool { return starts[p] >= end })
	for len(unread) > 0 && err == nil && ctx.Err() == nil {
		client.PollFetches(ctx).EachPartition(func(fetched kgo.FetchTopicPartition) {
			p, records := Partition{fetched.Topic, fetched.Partition}, fetched.Records
			switch {
			case err != nil || ctx.Err() != nil:
			case fetched.Err != nil:
				err = explain(fetched.Err)
			case len(records) > 0:
				if records[len(records)-1].Offset+1 >= unread[p] {
					delete(unread, p)
				}
				err = sink.Send(ctx, decode(p, records[0].Offset, records))
			}
		})
	}
	return err
}
