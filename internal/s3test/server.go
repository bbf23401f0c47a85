// Package s3test gives tests an S3 store on loopback, behind a front that
// counts requests and injects faults.
package s3test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"kayak/internal/secret"
	"kayak/schema"
)

// Bucket exists, empty, on every new server.
const Bucket = "events"

// Kind is what a key may do.
type Kind string

// The kinds of key that every server knows.
const (
	Full     Kind = "full"
	PutOnly  Kind = "put-only"
	ReadOnly Kind = "read-only"
)

// Key is a pair of credentials.
type Key struct{ ID, Secret string }

// Server is a store that lasts until its test ends.
type Server struct {
	// URL is the endpoint of the front.
	URL string
	// DirectURL is that of the store itself, for benchmarks.
	DirectURL string

	store   http.Handler
	closing chan struct{}

	mu       sync.Mutex
	kind     Kind
	faults   []*Fault
	requests []Request
}

// front starts a server whose requests go through its faults to store.
func front(t testing.TB, store http.Handler, directURL string) *Server {
	s := &Server{DirectURL: directURL, store: store, closing: make(chan struct{}), kind: Full}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = server.URL
	t.Cleanup(func() {
		close(s.closing)
		server.CloseClientConnections()
		server.Close()
	})
	return s
}

// Key returns the key of a kind.
func (*Server) Key(kind Kind) Key {
	return Key{ID: "key-" + string(kind), Secret: "secret-of-" + string(kind)}
}

// Use sets the key that Connection and HCL give from now on. At first it is Full.
func (s *Server) Use(kind Kind) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kind = kind
	return s
}

// Connection returns the settings that lead to Bucket.
func (s *Server) Connection() *schema.S3Connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := s.Key(s.kind)
	return &schema.S3Connection{
		Type: "connection", Kind: "s3", Name: "lake",
		Bucket:          Bucket,
		Region:          region,
		Endpoint:        s.URL,
		AllowHTTP:       true,
		AccessKeyID:     secret.New(key.ID),
		SecretAccessKey: secret.New(key.Secret),
	}
}

// HCL returns Connection as the block connection.s3.<name>.
func (s *Server) HCL(name string) string {
	c := s.Connection()
	return fmt.Sprintf(`connection "s3" %q {
  bucket            = %q
  region            = %q
  endpoint          = %q
  allow_http        = true
  access_key_id     = %q
  secret_access_key = %q
}
`, name, c.Bucket, c.Region, c.Endpoint, c.AccessKeyID.Reveal(), c.SecretAccessKey.Reveal())
}

// Another starts a second front on the same store, with no faults or requests yet.
func (s *Server) Another(t testing.TB) *Server { return front(t, s.store, s.DirectURL) }
