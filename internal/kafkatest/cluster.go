// Package kafkatest gives tests a Kafka cluster of one node on loopback: a fake
// that needs only Go, or Apache Kafka itself.
package kafkatest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/testkit"
)

// Cluster is a broker, as seen through one of its listeners. It starts with no
// topics, creates none by itself, and lasts until its test ends.
type Cluster struct {
	// Brokers holds the address of the listener.
	Brokers []string
	// Security is what the listener asks of clients.
	Security Security
	// Certificates are what a client needs for a listener with TLS.
	Certificates
	// Fake injects faults and observes requests. It is nil on a real cluster.
	Fake *kfake.Cluster

	addresses map[Security]string
	admin     *kadm.Client
	node      *node // nil on a fake cluster
}

// Option changes how a cluster starts.
type Option func(*options)

type options struct {
	listeners []Security
	settings  map[string]string
}

// Listener has the cluster ask s of its clients, which by default need nothing.
// A real cluster takes several: the first gives its Brokers, and Via the others.
func Listener(s Security) Option {
	return func(o *options) { o.listeners = append(o.listeners, s) }
}

// Setting sets a property of the broker, such as auto.create.topics.enable.
func Setting(key, value string) Option {
	return func(o *options) { o.settings[key] = value }
}

func gather(opts []Option) options {
	o := options{settings: map[string]string{}}
	for _, opt := range opts {
		opt(&o)
	}
	if len(o.listeners) == 0 {
		o.listeners = []Security{{}}
	}
	return o
}

// Via returns the same cluster, seen through the listener that asks for s.
func (c *Cluster) Via(t testing.TB, s Security) *Cluster {
	t.Helper()
	address, ok := c.addresses[s]
	if !ok {
		t.Fatalf("the cluster was started with no listener for %+v", s)
	}
	view := *c
	view.Brokers, view.Security = []string{address}, s
	view.admin = kadm.NewClient(view.Client(t))
	return &view
}

// Client returns a client that the listener accepts, and closes it when the test
// ends. Unless opts say otherwise, it sends a record to the record's Partition.
func (c *Cluster) Client(t testing.TB, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(c.Brokers...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.RequestRetries(1000),
	}, c.credentials(t), opts)...)
	testkit.Must(t, err)
	t.Cleanup(client.Close)
	return client
}

// patience bounds a call that would otherwise retry until the test times out.
func patience(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}
