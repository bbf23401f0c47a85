package kafkatest

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/testkit"
)

// Real starts Apache Kafka with scripts/kafka. That takes seconds, so subtests
// do well to share one. It needs java and an earlier "scripts/kafka fetch": see
// testkit.Missing for what happens without them.
func Real(t testing.TB, opts ...Option) *Cluster {
	t.Helper()
	if testing.Short() {
		t.Skip("a real broker is slow to start")
	}
	testkit.Program(t, "java")
	_, source, _, _ := runtime.Caller(0)
	script := filepath.Join(filepath.Dir(source), "..", "..", "scripts", "kafka")
	if output, err := exec.Command(script, "check").CombinedOutput(); err != nil {
		testkit.Missing(t, fmt.Errorf("%w: %s", err, output))
	}

	o := gather(opts)
	c := &Cluster{Certificates: newCertificates(t), addresses: map[Security]string{}}
	command := append([]string{script, "run", t.TempDir()}, c.listen(t, o.listeners)...)
	for key, value := range o.settings {
		command = append(command, key+"="+value)
	}
	c.node = &node{command: command}
	t.Cleanup(c.Kill)
	c.Start(t)
	for _, s := range o.listeners {
		c.addUser(t, s)
	}
	return c.Via(t, o.listeners[0])
}

// Kill ends a real cluster's process as a crash would.
func (c *Cluster) Kill() { c.node.kill() }

// Start brings a real cluster back after Kill, on the same ports and data, and
// waits until it serves them.
func (c *Cluster) Start(t testing.TB) {
	t.Helper()
	c.node.start(t)
	open := Cluster{Brokers: []string{c.addresses[Security{}]}}
	admin := kadm.NewClient(open.Client(t))
	defer admin.Close()
	testkit.Eventually(t, "Kafka to start", func() bool {
		c.node.mustRun(t)
		return listening(open.Brokers[0])
	})
	testkit.Eventually(t, "Kafka to lead its partitions", func() bool {
		c.node.mustRun(t)
		return serving(t, admin)
	})
}

// listen finds addresses for the listeners, and returns the settings that open
// them. There is always one that asks nothing, which the node itself uses.
func (c *Cluster) listen(t testing.TB, listeners []Security) []string {
	addresses := freeAddresses(t, len(listeners)+2)
	controller, open := addresses[0], addresses[1]
	c.addresses[Security{}] = open
	urls := []string{"CONTROLLER://" + controller, "PLAINTEXT://" + open}
	protocols := []string{"CONTROLLER:PLAINTEXT", "PLAINTEXT:PLAINTEXT"}
	settings := []string{
		"controller.quorum.voters=1@" + controller,
		"ssl.keystore.type=PEM", "ssl.keystore.location=" + c.brokerFile,
		"ssl.truststore.type=PEM", "ssl.truststore.location=" + c.CAFile,
	}
	for i, s := range listeners {
		if _, exists := c.addresses[s]; exists {
			continue
		}
		name := fmt.Sprint("L", i)
		c.addresses[s] = addresses[i+2]
		urls = append(urls, name+"://"+c.addresses[s])
		protocols = append(protocols, name+":"+s.protocol())
		for _, setting := range s.settings() {
			settings = append(settings, "listener.name."+strings.ToLower(name)+"."+setting)
		}
	}
	return append(settings, "listeners="+strings.Join(urls, ","), "listener.security.protocol.map="+strings.Join(protocols, ","))
}

func (s Security) protocol() string {
	protocol := "PLAINTEXT"
	if s.TLS {
		protocol = "SSL"
	}
	if s.SASL != "" {
		protocol = "SASL_" + protocol
	}
	return protocol
}

func (s Security) settings() []string {
	var settings []string
	if s.ClientCert {
		settings = append(settings, "ssl.client.auth=required")
	}
	if s.SASL != "" {
		module := "scram.ScramLoginModule required"
		if s.SASL == Plain {
			module = fmt.Sprintf("plain.PlainLoginModule required user_%s=%q", User, Password)
		}
		settings = append(settings, "sasl.enabled.mechanisms="+string(s.SASL),
			strings.ToLower(string(s.SASL))+".sasl.jaas.config=org.apache.kafka.common.security."+module+";")
	}
	return settings
}

// addUser stores the login for a listener with SCRAM, which Kafka keeps among
// its data and not its settings.
func (c *Cluster) addUser(t testing.TB, s Security) {
	mechanism, ok := map[Mechanism]kadm.ScramMechanism{Scram256: kadm.ScramSha256, Scram512: kadm.ScramSha512}[s.SASL]
	if !ok {
		return
	}
	user := kadm.UpsertSCRAM{User: User, Password: Password, Mechanism: mechanism, Iterations: 4096}
	added, err := c.Via(t, Security{}).admin.AlterUserSCRAMs(patience(t), nil, []kadm.UpsertSCRAM{user})
	testkit.Must(t, err)
	testkit.Must(t, added.Error())
	client := c.Via(t, s).Client(t, kgo.RequestRetries(0))
	defer client.Close()
	testkit.Eventually(t, "Kafka to accept the login", func() bool { return client.Ping(t.Context()) == nil })
}

// freeAddresses holds each port until it has them all, so that they differ.
func freeAddresses(t testing.TB, n int) []string {
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		testkit.Must(t, err)
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
