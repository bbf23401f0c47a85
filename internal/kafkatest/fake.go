package kafkatest

import (
	"crypto/tls"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kayak/internal/testkit"
)

// Fake starts a cluster in this process, with one listener. Unlike Kafka, it
// answers a wrong password by closing the connection, and a commit to a group
// that has lost its members with ILLEGAL_GENERATION.
func Fake(t testing.TB, opts ...Option) *Cluster {
	t.Helper()
	o := gather(append([]Option{Setting("log.cleaner.backoff.ms", "500")}, opts...))
	if len(o.listeners) > 1 {
		t.Fatal("a fake cluster has one listener: start a cluster for each")
	}
	security, certs := o.listeners[0], newCertificates(t)

	config := []kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Second), kfake.BrokerConfigs(o.settings)}
	if o.settings["auto.create.topics.enable"] == "true" {
		config = append(config, kfake.AllowAutoTopicCreation())
	}
	if security.SASL != "" {
		config = append(config, kfake.EnableSASL(), kfake.Superuser(string(security.SASL), User, Password))
	}
	if security.TLS {
		server := &tls.Config{Certificates: keyPair(t, certs.brokerFile, certs.brokerFile)}
		if security.ClientCert {
			server.ClientAuth, server.ClientCAs = tls.RequireAndVerifyClientCert, certs.authority(t)
		}
		config = append(config, kfake.TLS(server))
	}
	fake, err := kfake.NewCluster(config...)
	testkit.Must(t, err)
	t.Cleanup(fake.Close)

	c := Cluster{Certificates: certs, Fake: fake, addresses: map[Security]string{security: fake.ListenAddrs()[0]}}
	return c.Via(t, security)
}
