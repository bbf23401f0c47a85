package kafkatest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"kayak/internal/testkit"
)

// The one login that a listener with SASL accepts.
const (
	User     = "tester"
	Password = "secret-of-tester"
)

// Mechanism is a way to log in, by Kafka's name for it.
type Mechanism string

// The mechanisms that both kinds of cluster know.
const (
	Plain    Mechanism = "PLAIN"
	Scram256 Mechanism = "SCRAM-SHA-256"
	Scram512 Mechanism = "SCRAM-SHA-512"
)

// Security is what a listener asks of clients. The zero value asks nothing.
type Security struct {
	SASL       Mechanism
	TLS        bool
	ClientCert bool // only with TLS
}

// Certificates names PEM files: a private CA, which has signed the broker's
// certificate for 127.0.0.1 alone, and a client's certificate and key from it.
type Certificates struct {
	CAFile, CertFile, KeyFile string

	brokerFile string // its key, then its certificate
}

func (m Mechanism) login(password string) sasl.Mechanism {
	switch m {
	case Scram256:
		return scram.Auth{User: User, Pass: password}.AsSha256Mechanism()
	case Scram512:
		return scram.Auth{User: User, Pass: password}.AsSha512Mechanism()
	default:
		return plain.Auth{User: User, Pass: password}.AsMechanism()
	}
}

func (c *Cluster) credentials(t testing.TB) []kgo.Opt {
	var opts []kgo.Opt
	if c.Security.SASL != "" {
		opts = append(opts, kgo.SASL(c.Security.SASL.login(Password)))
	}
	if c.Security.TLS {
		config := &tls.Config{RootCAs: c.authority(t)}
		if c.Security.ClientCert {
			config.Certificates = keyPair(t, c.CertFile, c.KeyFile)
		}
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	return opts
}

func (c Certificates) authority(t testing.TB) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM([]byte(testkit.ReadFile(t, c.CAFile)))
	return pool
}

func keyPair(t testing.TB, certFile, keyFile string) []tls.Certificate {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	testkit.Must(t, err)
	return []tls.Certificate{pair}
}

func newCertificates(t testing.TB) Certificates {
	ca := issue(t, "ca", nil, &x509.Certificate{IsCA: true, KeyUsage: x509.KeyUsageCertSign})
	broker := issue(t, "broker", ca, &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	client := issue(t, "client", ca, &x509.Certificate{})

	dir := t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(dir, name)
		testkit.WriteFile(t, path, content)
		return path
	}
	return Certificates{
		CAFile:     write("ca.pem", ca.certPEM),
		CertFile:   write("client.pem", client.certPEM),
		KeyFile:    write("client.key", client.keyPEM),
		brokerFile: write("broker.pem", broker.keyPEM+broker.certPEM),
	}
}

type identity struct {
	cert            *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM string
}

// issue completes cert and has issuer sign it or, if that is nil, its own key.
func issue(t testing.TB, name string, issuer *identity, cert *x509.Certificate) *identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(t, err)
	cert.Subject, cert.BasicConstraintsValid = pkix.Name{CommonName: name}, true
	cert.NotBefore, cert.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	id := &identity{cert: cert, key: key}
	if issuer == nil {
		issuer = id
	}
	certDER, err := x509.CreateCertificate(rand.Reader, cert, issuer.cert, key.Public(), issuer.key)
	testkit.Must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	testkit.Must(t, err)
	id.certPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}))
	id.keyPEM = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
	return id
}
