package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/schema"
)

// ErrUnreachable says that no broker answered.
var ErrUnreachable = errors.New("no broker can be reached")

// Check proves that the brokers answer, that the login works and that the
// topics exist, and returns how many partitions they have. It asks nothing of
// the group, since a first question of that kind makes a cluster create a topic.
func Check(ctx context.Context, in *schema.KafkaInput) (partitions int, err error) {
	client, err := newClient(in.Connection, kgo.RequestRetries(len(in.Connection.Brokers)))
	if err != nil {
		return 0, err
	}
	defer client.Close()
	topics, err := kadm.NewClient(client).ListTopicsWithInternal(ctx, in.Topics...)
	if err != nil {
		return 0, explain(err)
	}
	for _, name := range in.Topics {
		if err := topics[name].Err; err != nil {
			return 0, fmt.Errorf("topic %s: %w", name, explain(err))
		}
		partitions += len(topics[name].Partitions)
	}
	return partitions, nil
}

// advice gives the way out of the refusals that users meet.
var advice = map[*kerr.Error]string{
	kerr.SaslAuthenticationFailed:  "the login was refused; check username, password and sasl_mechanism",
	kerr.UnsupportedSaslMechanism:  "the broker does not offer this sasl_mechanism",
	kerr.IllegalSaslState:          "the broker takes no login on this port; check brokers and sasl_mechanism",
	kerr.UnknownTopicOrPartition:   "it does not exist, and kayak creates no topic; create it, or correct topics",
	kerr.TopicAuthorizationFailed:  "the login may not read the topic; grant it Read",
	kerr.GroupAuthorizationFailed:  "the login may not use the group; grant it Read on that",
	kerr.InvalidSessionTimeout:     "the broker does not accept this session_timeout_secs; see its group.min.session.timeout.ms and group.max.session.timeout.ms",
	kerr.InconsistentGroupProtocol: "other consumers than kayak are in the group; stop them, or choose another group",
}

// explain puts an error of the client in the terms of the settings.
func explain(err error) error {
	if code, ok := errors.AsType[*kerr.Error](err); ok && advice[code] != "" {
		return errors.New(advice[code])
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w; check tls_ca and the broker's name", e)
	}
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, firstRead := errors.AsType[*kgo.ErrFirstReadEOF](err)
	_, network := errors.AsType[net.Error](err)
	switch {
	case strings.Contains(err.Error(), "invalid large response size"): // the client has no type for this
		return errors.New("the answer is not Kafka's; check that tls and sasl_mechanism suit its port")
	case notTLS, firstRead, errors.Is(err, io.EOF):
		return errors.New("the broker hung up without an answer; check that tls and sasl_mechanism suit its port")
	case network:
		return fmt.Errorf("%w: %w; check brokers", ErrUnreachable, err)
	}
	return err
}
