package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kayak/internal/testkit"
)

// endpoint declares a pipeline that takes requests for /NAME. All share one
// port, which the system chooses.
func endpoint(name, settings string, outputs ...string) string {
	return fmt.Sprintf("pipeline %q {\n  input \"http\" \"in\" {\n    listen = \"127.0.0.1:0\"\n    path = \"/%s\"\n    %s\n  }\n%s}\n",
		name, name, settings, strings.Join(outputs, ""))
}

var listening = regexp.MustCompile(`listening.*?(127\.0\.0\.1:\d+)\D`)

// sender waits until the process listens, and returns a client of it.
func (k *process) sender() *sender {
	k.t.Helper()
	var found []string
	testkit.Eventually(k.t, "kayak to listen", func() bool {
		found = listening.FindStringSubmatch(k.output.String())
		return found != nil || k.ended()
	})
	if found == nil {
		k.t.Fatal("kayak ended before it listened")
	}
	return k.senderAt(found[1])
}

func (k *process) senderAt(address string) *sender {
	s := &sender{t: k.t, url: "http://" + address, transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	k.t.Cleanup(s.transport.CloseIdleConnections)
	return s
}

type sender struct {
	t         *testing.T
	url       string
	transport *http.Transport
}

// answer is what came of a request. Its status is 0 if that was an error.
type answer struct {
	t      *testing.T
	status int
	text   string
	header http.Header
}

// post sends a request once. The headers are names and values in turn.
func (s *sender) post(path, body string, headers ...string) answer {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+path, strings.NewReader(body))
	if err != nil {
		return answer{t: s.t, text: err.Error()}
	}
	r.GetBody = nil // or net/http would send one with a key again by itself
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	reply, err := s.transport.RoundTrip(r)
	if err != nil {
		return answer{t: s.t, text: err.Error()}
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body) // the status stands, even if kayak is killed here
	return answer{s.t, reply.StatusCode, string(text), reply.Header}
}

func (a answer) want(status int, text string) answer {
	a.t.Helper()
	if a.status != status || !strings.Contains(a.text, text) {
		a.t.Errorf("got %d %s, want %d with %q", a.status, a.text, status, text)
	}
	return a
}

// requestRows is how many rows a numbered request has.
const requestRows = 7

// numbered returns the bodies of the requests from to to, exclusive.
func numbered(from, to int) string { return rows(from*requestRows, to*requestRows) }

// crowd is a steady load of numbered requests.
type crowd struct {
	next    atomic.Int64
	stopped atomic.Bool
	senders sync.WaitGroup
}

// startCrowd has several goroutines call send, each time with the next number.
func startCrowd(t *testing.T, send func(n int)) *crowd {
	c := new(crowd)
	for range 8 {
		c.senders.Go(func() {
			for !c.stopped.Load() {
				send(int(c.next.Add(1)) - 1)
			}
		})
	}
	t.Cleanup(func() { c.stop() })
	return c
}

// await waits until n more requests have begun.
func (c *crowd) await(t *testing.T, n int) {
	t.Helper()
	wanted := c.next.Load() + int64(n)
	testkit.Eventually(t, "more requests", func() bool { return c.next.Load() >= wanted })
}

// stop returns how many requests there were.
func (c *crowd) stop() int {
	c.stopped.Store(true)
	c.senders.Wait()
	return int(c.next.Load())
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text) // a Buffer takes everything
	w.Close()
	return out.String()
}
