package e2e

import (
	"fmt"
	"strings"
	"testing"

	"kayak/internal/kafkatest"
)

// login returns the declarations with the settings that a listener asks for.
func login(declared string, c *kafkatest.Cluster) string {
	var settings []string
	if c.Security.TLS {
		settings = append(settings, "tls = true", fmt.Sprintf("tls_ca = file(%q)", c.CAFile))
	}
	if c.Security.ClientCert {
		settings = append(settings, fmt.Sprintf("tls_cert = file(%q)\ntls_key = file(%q)", c.CertFile, c.KeyFile))
	}
	if mechanism := strings.ToLower(string(c.Security.SASL)); mechanism != "" {
		settings = append(settings, fmt.Sprintf("sasl_mechanism = %q\nusername = %q\npassword = %q", mechanism, kafkatest.User, kafkatest.Password))
	}
	_, rest, _ := strings.Cut(declared, "\n")
	return fmt.Sprintf("connection \"kafka\" \"bus\" {\nbrokers = [%q]\n%s\n}\n%s", c.Brokers[0], strings.Join(settings, "\n"), rest)
}

func TestPlanChecksKafkaAndDisturbsNothing(t *testing.T) {
	t.Parallel()
	secured := []kafkatest.Security{{SASL: kafkatest.Plain}, {SASL: kafkatest.Scram256}, {SASL: kafkatest.Scram512, TLS: true}, {TLS: true, ClientCert: true}}
	options := []kafkatest.Option{kafkatest.Setting("auto.create.topics.enable", "true"), kafkatest.Listener(kafkatest.Security{})}
	for _, s := range secured {
		options = append(options, kafkatest.Listener(s))
	}
	cluster := kafkatest.Real(t, options...)
	to := newTopic(t, cluster, 3)
	declared := to.pipeline(toDisk("out"))
	p := newProject(t, declared)
	plan := func(declared string, code int, want ...string) {
		t.Helper()
		p.declare(declared)
		out := p.start("plan", "conf", "--data-dir", "data").exits(code)
		if wantText(t, strings.Join(strings.Fields(out), " "), want...); strings.Contains(out, kafkatest.Password) {
			t.Errorf("the password is in:\n%s", out)
		}
	}

	plan(declared, 0, "found 3 partitions", "from where the group")
	plan(strings.Replace(declared, `["`+to.name, `["missing`, 1), 1, "topic missing: it does not exist")
	for _, s := range secured {
		via := cluster.Via(t, s)
		good := login(declared, via)
		plan(good, 0, "found 3 partitions")
		plan(strings.Replace(declared, cluster.Brokers[0], via.Brokers[0], 1), 1, "check that tls and sasl_mechanism suit its port")
		if s.SASL != "" {
			plan(strings.Replace(good, kafkatest.Password, kafkatest.Password+"x", 1), 1, "the login was refused")
		}
		if s.TLS {
			plan(strings.Replace(good, "tls_ca", "# tls_ca", 1), 1, "check tls_ca")
		}
	}
	to.send(1, `{"previewed":true}`)
	p.declare(declared)
	wantText(t, p.start("plan", "conf", "--data-dir", "data", "--preview", "5").exits(0), `1  {"previewed":true}`)
	if topics, groups := cluster.Topics(t), cluster.Groups(t); len(topics) != 1 || len(groups) != 0 {
		t.Errorf("got the topics %v and the groups %v", topics, groups)
	}

	for n, s := range secured {
		to.send(0, rows(n, n+1))
		p.declare(login(declared, cluster.Via(t, s)))
		p.once()
	}
	wantEachOnce(t, p.parts("data/out").joined(), `{"previewed":true}`+"\n"+rows(0, len(secured)))

	cluster.Kill()
	plan(declared, 1, "no broker can be reached")
	p.start("plan", "conf", "--offline").exits(0)
}
