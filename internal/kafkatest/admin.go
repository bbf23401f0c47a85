package kafkatest

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"kayak/internal/testkit"
)

// Partition names a partition of a topic.
type Partition struct {
	Topic string
	Index int32
}

// Commit is what a group has stored for a partition.
type Commit struct {
	Offset   int64
	Metadata string
}

// CreateTopic returns once the topic can be used. A config is "key=value".
func (c *Cluster) CreateTopic(t testing.TB, name string, partitions int32, configs ...string) {
	t.Helper()
	values := map[string]*string{}
	for _, config := range configs {
		key, value, _ := strings.Cut(config, "=")
		values[key] = &value
	}
	_, err := c.admin.CreateTopic(patience(t), partitions, 1, values, name)
	testkit.Must(t, err)
	testkit.Eventually(t, "topic "+name, func() bool { return serving(t, c.admin, name) })
}

// serving reports whether the broker answers for every partition of the topics
// or, given none, of all topics.
func serving(t testing.TB, admin *kadm.Client, topics ...string) bool {
	metadata, err := admin.BrokerMetadata(patience(t))
	if err != nil || len(metadata.Brokers) == 0 {
		return false
	}
	ends, err := admin.ListEndOffsets(patience(t), topics...)
	return err == nil && ends.Error() == nil
}

// DeleteRecords drops a partition's records before an offset, as retention does.
func (c *Cluster) DeleteRecords(t testing.TB, topic string, partition int32, before int64) {
	t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, partition, before, -1)
	deleted, err := c.admin.DeleteRecords(patience(t), offsets)
	testkit.Must(t, err)
	testkit.Must(t, deleted.Error())
}

// Committed returns a group's commits, which are none if it does not exist.
func (c *Cluster) Committed(t testing.TB, group string) map[Partition]Commit {
	t.Helper()
	var offsets kadm.OffsetResponses
	var err error
	// The client does not retry a failed search for the coordinator, which a new
	// broker has yet to create and a restart disconnects.
	testkit.Eventually(t, "the coordinator of "+group, func() bool {
		offsets, err = c.admin.FetchOffsets(patience(t), group)
		_, disconnected := errors.AsType[*net.OpError](err)
		return !disconnected && !errors.Is(err, io.EOF) && !kerr.IsRetriable(err)
	})
	if !errors.Is(err, kerr.GroupIDNotFound) {
		testkit.Must(t, err)
	}
	testkit.Must(t, offsets.Error())
	commits := map[Partition]Commit{}
	offsets.Each(func(o kadm.OffsetResponse) {
		commits[Partition{o.Topic, o.Partition}] = Commit{o.At, o.Metadata}
	})
	return commits
}

// Topics returns the names of the topics, in order, without Kafka's own.
func (c *Cluster) Topics(t testing.TB) []string {
	t.Helper()
	topics, err := c.admin.ListTopics(patience(t))
	testkit.Must(t, err)
	return topics.Names()
}

// Groups returns the names of the groups, in order.
func (c *Cluster) Groups(t testing.TB) []string {
	t.Helper()
	groups, err := c.admin.ListGroups(patience(t))
	testkit.Must(t, err)
	return groups.Groups()
}
