package http

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"kayak/internal/testkit"
)

const requestLine = "POST / HTTP/1.1\r\nHost: test\r\n"

// rawClient sends a request in whatever pieces a test likes.
type rawClient struct {
	t      *testing.T
	conn   net.Conn
	reader *bufio.Reader
}

// dial starts a request, and goes on with rest.
func (r *rig) dial(rest string) *rawClient {
	conn, err := net.Dial("tcp", r.address)
	testkit.Must(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	testkit.Must(r.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	c := &rawClient{r.t, conn, bufio.NewReader(conn)}
	c.send(requestLine + rest)
	return c
}

func (c *rawClient) send(text string) {
	_, err := io.WriteString(c.conn, text)
	testkit.Must(c.t, err)
}

func (c *rawClient) reply() reply {
	resp, err := http.ReadResponse(c.reader, nil)
	testkit.Must(c.t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	testkit.Must(c.t, err)
	return reply{resp.StatusCode, string(text), resp.Header}
}

func (r *rig) awaitMemory(what string, done func(*budget) bool) {
	testkit.Eventually(r.t, what, func() bool {
		r.memory.mu.Lock()
		defer r.memory.mu.Unlock()
		return done(&r.memory)
	})
}

func isRepaid(b *budget) bool { return b.lent == 0 && !b.overdrawn }

func TestSlowClientsAreCutOff(t *testing.T) {
	r := newRig(t)
	r.timeouts.header, r.timeouts.progress = 500*time.Millisecond, 500*time.Millisecond
	p := r.serve(r.block("/"))
	inHeader := r.dial("Content-Le")
	inBody := r.dial("Content-Length: 100000\r\n\r\n1\n2\n")
	for _, c := range []*rawClient{inHeader, inBody} {
		if text, err := io.ReadAll(c.reader); strings.Contains(string(text), "200 OK") || err != nil {
			t.Errorf("a stalled client got %q, %v", text, err)
		}
	}
	r.awaitMemory("the memory to return", isRepaid)
	p.wantLanded("")
}

func TestBodyCutShortLandsNothing(t *testing.T) {
	r := newRig(t)
	p := r.serve(r.block("/"))
	for _, rest := range []string{"Content-Length: 6\r\n\r\n1\n2\n", "Transfer-Encoding: chunked\r\n\r\n4\r\n1\n2\n\r\n"} {
		c := r.dial(rest)
		testkit.Must(t, c.conn.(*net.TCPConn).CloseWrite())
		c.reply().want(t, 400, "cut short")
	}
	p.wantLanded("")
}

func TestGzipBombCostsNoMoreThanTheLimit(t *testing.T) {
	r := newRig(t)
	b := r.block("/")
	b.MaxRequestBytes = 4 << 20
	r.serve(b)
	bomb := strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), 1024)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r.post("/", bomb, "Content-Encoding", "gzip").want(t, 413, "inflated")
	runtime.ReadMemStats(&after)
	if used := int64(after.TotalAlloc - before.TotalAlloc); used > 4*b.MaxRequestBytes {
		t.Errorf("refusing 1 GiB took %d bytes", used)
	}
}

func TestStalledLargeRequestsStarveNoSmallOnes(t *testing.T) {
	r := newRig(t)
	r.memory.size = 8 << 20
	p := r.serve(r.block("/"))
	var stalled []*rawClient
	for range 8 {
		stalled = append(stalled, r.dial(fmt.Sprintf("Content-Length: %d\r\n\r\n", 1<<20-1)))
	}
	var senders sync.WaitGroup
	for _, c := range stalled {
		senders.Go(func() { _, _ = c.conn.Write(make([]byte, 512<<10)) })
	}
	r.awaitMemory("a request to wait for memory", func(b *budget) bool { return b.repaid != nil })

	rows := strings.Repeat(`"`+strings.Repeat("x", 327)+"\"\n", 100)
	r.post("/", rows).want(t, 200, `{"rows":100}`)
	p.wantLanded(rows)
	r.awaitMemory("the budget to hold", func(b *budget) bool { return b.lent <= b.size })
	for _, c := range stalled {
		c.conn.Close()
	}
	senders.Wait()
	r.awaitMemory("the memory to return", isRepaid)
}

func TestRequestsLargerThanTheBudgetTakeTurns(t *testing.T) {
	r := newRig(t)
	r.memory.size = 1 << 20
	r.serve(r.block("/"))
	body := strings.Repeat(`"`+strings.Repeat("x", 1021)+"\"\n", 2048)
	var replies []<-chan reply
	for range 8 {
		replies = append(replies, r.postLater(body))
	}
	for _, later := range replies {
		(<-later).want(t, 200, `{"rows":2048}`)
	}
	r.awaitMemory("the memory to return", isRepaid)
}

func TestNoMemoryMeansRetryLater(t *testing.T) {
	r := newRig(t)
	r.memory.size, r.timeouts.patience = 0, 50*time.Millisecond
	r.serve(r.block("/"))
	r.dial("Content-Length: 100000\r\n\r\n")
	r.awaitMemory("the stalled request to borrow", func(b *budget) bool { return b.overdrawn })
	r.post("/", strings.Repeat(" ", allowance)).want(t, 503, "large requests")
	testkit.Eventually(t, "a tiny request to land", func() bool { return r.post("/", "1").status == 200 })
}

func TestIdleConnectionsKeepNoSenderOut(t *testing.T) {
	r := newRig(t)
	r.maxConnections, r.timeouts.idle = 4, time.Hour
	r.serve(r.block("/"))
	for range 3 * r.maxConnections {
		r.dial("Content-Length: 1\r\n\r\n1").reply().want(t, 200, "")
	}
}

func TestBodyMayTakeLongWhileItMakesProgress(t *testing.T) {
	r := newRig(t)
	r.timeouts.progress = 2 * time.Second
	r.serve(r.block("/"))
	const pieces = 25
	c := r.dial(fmt.Sprintf("Content-Length: %d\r\n\r\n", pieces*stride))
	for range pieces {
		time.Sleep(100 * time.Millisecond)
		c.send(strings.Repeat(" ", stride-2) + "1\n")
	}
	c.reply().want(t, 200, fmt.Sprint(pieces))
}
