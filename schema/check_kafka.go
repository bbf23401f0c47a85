package schema

import (
	"net"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

func (c *KafkaConnection) check(d *decoder) {
	local := true
	for _, broker := range c.Brokers {
		host, port, err := net.SplitHostPort(broker)
		if err != nil || !isPort(port) || !isHost(host) || host == "" {
			d.refuse("brokers", `Write each as host:port, with no scheme, as in ["kafka-1:9092", "kafka-2:9092"].`)
			break
		}
		if local = local && isLoopback(host); c.find("brokers").sensitive {
			d.redactor.Add(host) // errors of the network name it without the port
		}
	}
	if len(c.Brokers) == 0 {
		d.refuse("brokers", "Name at least one broker.")
	}

	for _, setting := range []string{"tls_ca", "tls_cert"} {
		if c.has(setting) && !c.TLS && c.Known("tls") {
			d.refuse(setting, "It has no use without tls = true.")
		}
	}
	d.checkAuthorities(c.TLSCA)
	d.checkKeyPair(c.TLSCert, c.TLSKey, "Leave out both for no client certificate.")

	d.requireTogether("sasl_mechanism", "username", "Leave out both for no login.")
	d.requireTogether("username", "password", "Leave out both for no login.")
	if c.SASLMechanism == "plain" && !c.TLS && !c.AllowPlaintext && !local && c.Known("tls") && c.Known("allow_plaintext") {
		d.refuse("sasl_mechanism", "Without TLS, plain sends the password unencrypted. Set tls = true, or allow_plaintext = true.")
	}
}

func (in *KafkaInput) check(d *decoder) {
	if len(in.Topics) == 0 {
		d.refuse("topics", "Name at least one topic.")
	}
	for i, topic := range in.Topics {
		if !topicName.MatchString(topic) {
			d.refuse("topics", "%q is not a topic's name, which has letters, digits, dots, underscores and dashes.", topic)
		} else if slices.Contains(in.Topics[:i], topic) {
			d.refuse("topics", "%q is listed twice. Remove one.", topic)
		}
	}
	if in.Group == "" || len(in.Group) > 255 || strings.ContainsFunc(in.Group, unicode.IsControl) {
		d.refuse("group", "Give a name of 1 to 255 bytes, on one line.")
	}
	if in.SessionTimeoutSecs < 1 || in.SessionTimeoutSecs > 3600 {
		d.refuse("session_timeout_secs", "It must be from 1 to 3600. Brokers usually accept 6 to 1800.")
	}
}

// checkKafka checks that the group can hold all of p's checkpoint.
func (l *loader) checkKafka(p *Pipeline) {
	in := p.Kafka()
	if in == nil {
		return
	}
	if len(p.Inputs) > 1 {
		l.errorf(in.Range, "Kafka among other inputs", "A Kafka input must be its pipeline's only one, since replicas share nothing else. List several topics in it, or give the others a pipeline of their own.")
	}
	for _, o := range p.Outputs {
		if o, ok := o.(*RollingFileOutput); ok {
			l.errorf(o.Range, "Output does not suit Kafka", `Replicas cannot share one rolling file. Use output "file".`)
		}
	}
}

// groups holds the pipelines seen so far, by cluster and consumer group.
type groups map[[2]string]*Pipeline

func (gs groups) claim(l *loader, p *Pipeline, in *KafkaInput) {
	if in.Connection == nil || !in.Known("group") {
		return
	}
	cluster := in.Connection.Address()
	if in.Connection.Known("brokers") {
		cluster = strings.Join(slices.Sorted(slices.Values(in.Connection.Brokers)), ",")
	}
	if first := gs[[2]string{cluster, in.Group}]; first != nil && first != p {
		l.errorf(in.At("group"), "Group used twice", "%s already uses it, so each would get only some of the rows. Give each pipeline a group of its own.", first.Address())
	}
	gs[[2]string{cluster, in.Group}] = p
}
