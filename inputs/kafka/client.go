// Package kafka shares topics among the replicas of a consumer group.
//
// A Consumer holds the membership (consumer.go). Each generation of the group
// is a session with a client of its own (session.go), which gives a Claim for
// each partition (claim.go). A claim commits under its session's generation
// alone, so the group refuses every commit of a replica that it has replaced.
package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"kayak/schema"
)

// newClient connects to nothing until it is used. It never creates a topic.
func newClient(c *schema.KafkaConnection, more ...kgo.Opt) (*kgo.Client, error) {
	opts := []kgo.Opt{kgo.SeedBrokers(c.Brokers...), kgo.ClientID("kayak"), kgo.DisableClientMetrics()}
	if c.TLS {
		config, err := tlsConfig(c)
		if err != nil {
			return nil, err
		}
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	user, password := c.Username.Reveal(), c.Password.Reveal()
	switch c.SASLMechanism {
	case "plain":
		opts = append(opts, kgo.SASL(plain.Auth{User: user, Pass: password}.AsMechanism()))
	case "scram-sha-256":
		opts = append(opts, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha256Mechanism()))
	case "scram-sha-512":
		opts = append(opts, kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))
	}
	return kgo.NewClient(slices.Concat(opts, more)...)
}

func tlsConfig(c *schema.KafkaConnection) (*tls.Config, error) {
	config := new(tls.Config)
	if c.TLSCA.IsSet() {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(c.TLSCA.Reveal()))
	}
	if !c.TLSCert.IsSet() {
		return config, nil
	}
	pair, err := tls.X509KeyPair([]byte(c.TLSCert.Reveal()), []byte(c.TLSKey.Reveal()))
	config.Certificates = []tls.Certificate{pair}
	return config, err
}
