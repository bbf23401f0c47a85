package kafkatest

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/testkit"
)

// Records returns a record for each value, bound for one partition.
func Records(topic string, partition int32, values ...string) []*kgo.Record {
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: partition, Value: []byte(value)}
	}
	return records
}

// Produce writes each record to its Topic and Partition, and sets its Offset.
// It connects anew, so a steady writer does better with a Client.
func (c *Cluster) Produce(t testing.TB, records ...*kgo.Record) {
	t.Helper()
	client := c.Client(t)
	defer client.Close()
	testkit.Must(t, client.ProduceSync(patience(t), records...).FirstErr())
}

// Transaction is a transaction whose records are in the log.
type Transaction struct {
	cluster *Cluster
	client  *kgo.Client
	id      string
}

// Begin writes records as Produce does, in a transaction that it leaves open.
// Until that ends, readers of committed records stop at the first of them.
func (c *Cluster) Begin(t testing.TB, records ...*kgo.Record) *Transaction {
	t.Helper()
	id := rand.Text()
	client := c.Client(t, kgo.TransactionalID(id), kgo.TransactionTimeout(10*time.Minute))
	testkit.Must(t, client.BeginTransaction())
	testkit.Must(t, client.ProduceSync(patience(t), records...).FirstErr())
	return &Transaction{cluster: c, client: client, id: id}
}

// Commit returns once readers can see the records.
func (x *Transaction) Commit(t testing.TB) {
	t.Helper()
	x.end(t, kgo.TryCommit)
}

// Abort returns once readers can pass the records.
func (x *Transaction) Abort(t testing.TB) {
	t.Helper()
	x.end(t, kgo.TryAbort)
}

func (x *Transaction) end(t testing.TB, how kgo.TransactionEndTry) {
	t.Helper()
	defer x.client.Close()
	testkit.Must(t, x.client.EndTransaction(patience(t), how))
	// Kafka answers first and writes the markers, an offset in each partition, later.
	testkit.Eventually(t, "the transaction's markers", func() bool {
		described, err := x.cluster.admin.DescribeTransactions(patience(t), x.id)
		testkit.Must(t, err)
		state := described[x.id].State
		return strings.HasPrefix(state, "Complete") || state == "Empty"
	})
}
