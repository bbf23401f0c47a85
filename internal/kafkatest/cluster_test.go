package kafkatest

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/testkit"
)

// behaviours hold on both kinds of cluster. Each calls its topic and its group name.
var behaviours = map[string]func(t *testing.T, c *Cluster, name string){
	"commits_keep_their_metadata":        commitsKeepTheirMetadata,
	"aborted_records_are_skipped":        abortedRecordsAreSkipped,
	"deleted_records_are_gone":           deletedRecordsAreGone,
	"compaction_leaves_gaps":             compactionLeavesGaps,
	"old_generations_cannot_commit":      oldGenerationsCannotCommit,
	"silent_members_lose_their_session":  silentMembersLoseTheirSession,
	"asking_for_a_topic_does_not_add_it": askingForATopicDoesNotAddIt,
}

var securities = []Security{
	{SASL: Plain},
	{SASL: Scram256},
	{SASL: Scram512, TLS: true},
	{TLS: true},
	{TLS: true, ClientCert: true},
}

func TestFake(t *testing.T) {
	t.Parallel()
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) { behaviour(t, Fake(t), name) })
	}
	for _, s := range securities {
		t.Run(fmt.Sprint("logins", s), func(t *testing.T) { onlyTheRightLoginWorks(t, Fake(t, Listener(s))) })
	}
}

func TestReal(t *testing.T) {
	t.Parallel()
	opts := []Option{Listener(Security{})}
	for _, s := range securities {
		opts = append(opts, Listener(s))
	}
	c := Real(t, opts...)
	for name, behaviour := range behaviours {
		t.Run(name, func(t *testing.T) { behaviour(t, c, name) })
	}
	for _, s := range securities {
		t.Run(fmt.Sprint("logins", s), func(t *testing.T) { onlyTheRightLoginWorks(t, c.Via(t, s)) })
	}
	t.Run("a_restart_keeps_records_and_commits", func(t *testing.T) { aRestartKeepsRecordsAndCommits(t, c, "restart") })
}

func commitsKeepTheirMetadata(t *testing.T, c *Cluster, name string) {
	c.CreateTopic(t, name, 2)
	c.Produce(t, Records(name, 1, "a", "b")...)
	equal(t, c.Committed(t, name), nil)
	equal(t, slices.Contains(c.Groups(t), name), false)

	client := c.Client(t, kgo.ConsumeTopics(name), kgo.ConsumerGroup(name), kgo.DisableAutoCommit())
	equal(t, poll(t, client, "b"), []string{"0:a", "1:b"})
	member, generation := client.GroupMetadata()
	testkit.Must(t, commit(t, client, name, member, generation))
	equal(t, c.Committed(t, name), map[Partition]Commit{{name, 0}: {Offset: 1, Metadata: "note"}})
	equal(t, slices.Contains(c.Groups(t), name), true)
}

func abortedRecordsAreSkipped(t *testing.T, c *Cluster, name string) {
	c.CreateTopic(t, name, 1)
	stable := func() int64 {
		offsets, err := c.admin.ListCommittedOffsets(patience(t), name)
		testkit.Must(t, err)
		return offsets[name][0].Offset
	}
	c.Begin(t, Records(name, 0, "a")...).Commit(t)
	open := c.Begin(t, Records(name, 0, "b")...)
	c.Produce(t, Records(name, 0, "c")...)
	equal(t, stable(), 2)
	open.Abort(t)
	equal(t, stable(), 5)
	equal(t, read(t, c, name, "c"), []string{"0:a", "3:c"})
}

func deletedRecordsAreGone(t *testing.T, c *Cluster, name string) {
	c.CreateTopic(t, name, 1)
	c.Produce(t, Records(name, 0, "a", "b", "c")...)
	c.DeleteRecords(t, name, 0, 2)
	equal(t, read(t, c, name, "c"), []string{"2:c"})
}

func compactionLeavesGaps(t *testing.T, c *Cluster, name string) {
	c.CreateTopic(t, name, 1, "cleanup.policy=compact", "segment.ms=1")
	// Kafka never compacts the newest segment, so each record gets its own.
	for i, key := range []string{"kept", "twice", "twice", "last"} {
		stamp := time.Now().Add(time.Duration(i)*time.Second - time.Minute)
		c.Produce(t, &kgo.Record{Topic: name, Key: []byte(key), Value: []byte(key), Timestamp: stamp})
	}
	testkit.Eventually(t, "compaction", func() bool {
		return slices.Equal(read(t, c, name, "last"), []string{"0:kept", "2:twice", "3:last"})
	})
}

func oldGenerationsCannotCommit(t *testing.T, c *Cluster, name string) {
	c.CreateTopic(t, name, 1)
	client := c.Client(t)
	member, old := join(t, client, name, "", time.Minute)
	_, current := join(t, client, name, member, time.Minute)
	if err := commit(t, client, name, member, old); !errors.Is(err, kerr.IllegalGeneration) {
		t.Errorf("a commit in generation %d of %d gave %v", old, current, err)
	}
	testkit.Must(t, commit(t, client, name, member, current))
}

func silentMembersLoseTheirSession(t *testing.T, c *Cluster, name string) {
	c.CreateTopic(t, name, 1)
	client := c.Client(t)
	member, generation := join(t, client, name, "", time.Second)
	testkit.Eventually(t, "the session to end", func() bool {
		groups, err := kadm.NewClient(client).DescribeGroups(patience(t), name)
		testkit.Must(t, err)
		return groups[name].State == "Empty"
	})
	want := kerr.UnknownMemberID
	if c.Fake != nil {
		want = kerr.IllegalGeneration
	}
	if err := commit(t, client, name, member, generation); !errors.Is(err, want) {
		t.Errorf("a commit after the session gave %v", err)
	}
}

func askingForATopicDoesNotAddIt(t *testing.T, c *Cluster, name string) {
	client := c.Client(t, kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(1))
	if err := client.ProduceSync(patience(t), Records(name, 0, "a")...).FirstErr(); !errors.Is(err, kerr.UnknownTopicOrPartition) {
		t.Errorf("producing to no topic gave %v", err)
	}
	equal(t, slices.Contains(c.Topics(t), name), false)
	c.CreateTopic(t, name, 1)
	equal(t, slices.Contains(c.Topics(t), name), true)
}

func aRestartKeepsRecordsAndCommits(t *testing.T, c *Cluster, name string) {
	c.CreateTopic(t, name, 1)
	c.Produce(t, Records(name, 0, "a")...)
	testkit.Must(t, commit(t, c.Client(t), name, "", -1))
	c.Kill()
	equal(t, listening(c.Brokers[0]), false)
	c.Start(t)
	c.Via(t, Security{SASL: Scram256}).Produce(t, Records(name, 0, "b")...)
	equal(t, read(t, c, name, "b"), []string{"0:a", "1:b"})
	equal(t, c.Committed(t, name), map[Partition]Commit{{name, 0}: {Offset: 1, Metadata: "note"}})
}

func onlyTheRightLoginWorks(t *testing.T, c *Cluster) {
	s := c.Security
	ping := func(c *Cluster, opts ...kgo.Opt) error {
		return c.Client(t, append(opts, kgo.RequestRetries(0))...).Ping(patience(t))
	}
	refusals := map[string]error{"no security": ping(&Cluster{Brokers: c.Brokers})}
	if s.SASL != "" {
		anonymous := *c
		anonymous.Security.SASL = ""
		refusals["a wrong password"] = ping(&anonymous, kgo.SASL(s.SASL.login("wrong")))
	}
	if s.TLS {
		refusals["another CA"] = ping(c, kgo.DialTLSConfig(&tls.Config{RootCAs: newCertificates(t).authority(t)}))
	}
	if s.ClientCert {
		refusals["no certificate"] = ping(c, kgo.DialTLSConfig(&tls.Config{RootCAs: c.authority(t)}))
	}
	for what, err := range refusals {
		if err == nil {
			t.Errorf("a client with %s got in", what)
		}
	}
	testkit.Must(t, ping(c))
}
