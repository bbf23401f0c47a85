package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"kayak/internal/secret"
)

// KafkaConnection is a Kafka cluster and the login to it.
type KafkaConnection struct {
	Block
	Brokers        []string     `hcl:"brokers,required" sensitive:"allowed" help:"Some of the cluster's brokers, as host:port."`
	TLS            bool         `hcl:"tls" default:"false" help:"Connect with TLS."`
	TLSCA          secret.Value `hcl:"tls_ca" help:"Certificate authorities in PEM, usually file(\"...\"). Left out, they are the system's."`
	TLSCert        secret.Value `hcl:"tls_cert" help:"Client certificate chain in PEM."`
	TLSKey         secret.Value `hcl:"tls_key" help:"Private key of the client certificate in PEM."`
	SASLMechanism  string       `hcl:"sasl_mechanism" oneof:"plain scram-sha-256 scram-sha-512" help:"How to log in. Left out, there is no login."`
	Username       secret.Value `hcl:"username" help:"User of the login."`
	Password       secret.Value `hcl:"password" help:"Password of the login."`
	AllowPlaintext bool         `hcl:"allow_plaintext" default:"false" help:"Send a plain password beyond loopback without TLS."`
}

// KafkaInput shares topics with the other replicas of a consumer group.
type KafkaInput struct {
	Block
	Connection         *KafkaConnection `hcl:"connection,required" help:"The kafka connection to read from."`
	Topics             []string         `hcl:"topics,required" help:"The topics to read. They must exist."`
	Group              string           `hcl:"group,required" help:"The consumer group, which keeps the place in each partition. Only this pipeline's replicas may use it."`
	StartAt            string           `hcl:"start_at" default:"\"earliest\"" oneof:"earliest latest" help:"Where to start in a topic that the group has never read."`
	SessionTimeoutSecs float64          `hcl:"session_timeout_secs" default:"45" zero:"refused" help:"How long a silent replica keeps its partitions."`
}

func (*KafkaConnection) isConnection() {}
func (*KafkaInput) isInput()           {}

// Kafka returns the pipeline's Kafka input, which is then its only one, or nil.
func (p *Pipeline) Kafka() *KafkaInput {
	for _, in := range p.Inputs {
		if in, ok := in.(*KafkaInput); ok {
			return in
		}
	}
	return nil
}

// LayoutHash returns a hash of the settings that decide which rows land under which
// name, once a range is cut. Defaults are left out, so that a new setting in a
// later version changes nothing.
func (p *Pipeline) LayoutHash() string {
	describe := func(b *Block, counts func(setting string) bool) string {
		words := []string{b.Address()}
		for _, s := range b.settings {
			if !s.Default && counts(s.Name) {
				words = append(words, fmt.Sprintf("%s=%q", s.Name, s.Value))
			}
		}
		return strings.Join(words, " ")
	}
	var lines []string
	for _, step := range p.Steps {
		lines = append(lines, describe(step.Header(), func(string) bool { return true }))
	}
	for _, o := range p.Outputs {
		lines = append(lines, describe(o.Header(), func(setting string) bool {
			return !strings.HasPrefix(setting, "rotate.") && !slices.Contains(apartFromLayout, setting)
		}))
	}
	slices.Sort(lines) // steps are numbered
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:16])
}

var apartFromLayout = append([]string{"connection", "max_open_parts", "max_backlog_bytes", "unique_names"}, storageSettings...)
