package kafkatest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kayak/internal/testkit"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// read polls a topic's committed records from the start.
func read(t *testing.T, c *Cluster, topic, last string) []string {
	t.Helper()
	client := c.Client(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	defer client.Close()
	return poll(t, client, last)
}

// poll returns records as "offset:value", up to the one whose value is last.
func poll(t *testing.T, client *kgo.Client, last string) []string {
	t.Helper()
	var seen []string
	for {
		fetches := client.PollFetches(patience(t))
		testkit.Must(t, fetches.Err())
		for _, record := range fetches.Records() {
			seen = append(seen, fmt.Sprintf("%d:%s", record.Offset, record.Value))
			if string(record.Value) == last {
				return seen
			}
		}
	}
}

// join takes a group's only member, or a new one, into the next generation. The
// member sends no heartbeats.
func join(t *testing.T, client *kgo.Client, group, member string, session time.Duration) (string, int32) {
	t.Helper()
	request := kmsg.NewPtrJoinGroupRequest()
	request.Group, request.MemberID, request.ProtocolType = group, member, "test"
	request.SessionTimeoutMillis, request.RebalanceTimeoutMillis = int32(session.Milliseconds()), 60_000
	request.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "test", Metadata: []byte(rand.Text())}}
	joined, err := request.RequestWith(patience(t), client)
	testkit.Must(t, err)
	err = kerr.ErrorForCode(joined.ErrorCode)
	if errors.Is(err, kerr.MemberIDRequired) {
		return join(t, client, group, joined.MemberID, session)
	}
	testkit.Must(t, err)

	sync := kmsg.NewPtrSyncGroupRequest()
	sync.Group, sync.MemberID, sync.Generation = group, joined.MemberID, joined.Generation
	sync.ProtocolType, sync.Protocol = joined.ProtocolType, joined.Protocol
	synced, err := sync.RequestWith(patience(t), client)
	testkit.Must(t, err)
	testkit.Must(t, kerr.ErrorForCode(synced.ErrorCode))
	return joined.MemberID, joined.Generation
}

// commit stores offset 1 and the metadata "note" for partition 0 of the topic
// name, in the group name.
func commit(t *testing.T, client *kgo.Client, name, member string, generation int32) error {
	t.Helper()
	topics, err := kadm.NewClient(client).ListTopics(patience(t), name)
	testkit.Must(t, err)
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.MemberID, request.Generation = name, member, generation
	request.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: name, TopicID: topics[name].ID,
		Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 1, LeaderEpoch: -1, Metadata: new("note")}},
	}}
	reply, err := request.RequestWith(patience(t), client)
	testkit.Must(t, err)
	return kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode)
}
