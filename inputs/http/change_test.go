package http

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"kayak/internal/secret"
	"kayak/internal/testkit"
	"kayak/schema"
)

func TestEditsFailNoRequest(t *testing.T) {
	r := newRig(t)
	p := r.serve(r.block("/"))
	all := []*pipeline{p}
	var (
		senders sync.WaitGroup
		stop    atomic.Bool
		sent    atomic.Int64
	)
	for i := range 8 {
		senders.Go(func() {
			for !stop.Load() {
				row, headers := fmt.Sprint(sent.Add(1)), []string(nil)
				if i%2 == 0 {
					headers = []string{"Idempotency-Key", row, "Connection", "close"}
				}
				r.post("/", row, headers...).want(t, 200, `{"rows":1}`)
			}
		})
	}
	for edit := range 30 {
		p.awaitTaken(strings.Count(p.landed(), "\n") + 2)
		old := p
		if edit%2 == 0 {
			p = r.pipeline(fmt.Sprint("renamed", edit), r.block("/"))
			all = append(all, p)
		}
		if edit%3 == 0 {
			testkit.Must(t, old.stop())
		}
		r.declare(p)
		testkit.Must(t, old.stop())
		p.start()
	}
	stop.Store(true)
	senders.Wait()

	var rows []string
	for _, p := range all {
		rows = append(rows, strings.Fields(p.landed())...)
	}
	slices.Sort(rows)
	if n := len(rows); n != int(sent.Load()) || len(slices.Compact(rows)) != n {
		t.Errorf("%d rows landed, some perhaps twice, of %d sent", n, sent.Load())
	}
}

func TestPipelinesShareAPort(t *testing.T) {
	r := newRig(t)
	a, b := r.pipeline("a", r.block("/a"), r.block("/also")), r.pipeline("b", r.block("/b"))
	r.declare(a, b)
	a.start()
	b.start()
	r.post("/a", "1").want(t, 200, "")
	r.post("/b", "2").want(t, 200, "")
	testkit.Must(t, b.stop())
	r.declare(a)
	r.post("/b", "3").want(t, 404, "")
	r.post("/also?query", "4").want(t, 200, "")
	a.wantLanded("1\n4\n")
	b.wantLanded("2\n")
}

func isFree(address string) bool {
	l, err := net.Listen("tcp", address)
	if err == nil {
		l.Close()
	}
	return err == nil
}

func TestRefusedEditChangesNothing(t *testing.T) {
	r := newRig(t)
	p := r.serve(r.block("/"))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer taken.Close()
	guarded, added := r.block("/"), r.block("/")
	guarded.Token, added.Listen = secret.New("new"), freeAddress(t)

	for want, spoil := range map[string]func(*schema.HTTPInput){
		"in use":        func(b *schema.HTTPInput) { b.Listen = taken.Addr().String() },
		"already takes": func(b *schema.HTTPInput) { b.Path = "/" },
		"overlaps":      func(b *schema.HTTPInput) { b.Listen = strings.TrimPrefix(b.Listen, "127.0.0.1") },
		"both TLS":      func(b *schema.HTTPInput) { certify(t, b) },
		"tls_key": func(b *schema.HTTPInput) {
			certify(t, b)
			b.Listen, b.TLSKey = "127.0.0.1:0", secret.New("no key")
		},
	} {
		bad := r.block("/bad")
		spoil(bad)
		if _, err := r.Prepare(config(r.pipeline("main", guarded, added, bad))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
	change, err := r.Prepare(config(r.pipeline("main", guarded, added)))
	testkit.Must(t, err)
	r.post("/", "1").want(t, 200, "")
	change.Abandon()
	r.post("/", "2").want(t, 200, "")
	p.wantLanded("1\n2\n")
	if !isFree(added.Listen) {
		t.Error("an abandoned port is still bound")
	}
}

func TestPortCanBeBoundOverOneThatIsLeaving(t *testing.T) {
	old, err := listen(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, nil)
	testkit.Must(t, err)
	defer old.Close()
	address := old.Addr().(*net.TCPAddr)
	next, err := listen(address, []*net.TCPListener{old})
	testkit.Must(t, err)
	defer next.Close()
	old.Close()
	if isFree(address.String()) {
		t.Error("another listener can share the port")
	}
}

func TestClosingPortAnswersRequestsUnderWay(t *testing.T) {
	for name, closePort := range map[string]func(*rig){
		"edit":     func(r *rig) { r.declare() },
		"shutdown": func(r *rig) { r.Shutdown(context.Background()) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			p := r.serve(r.block("/"))
			p.slow.Lock()
			later := r.postLater("1")
			p.awaitTaken(1)
			var closing sync.WaitGroup
			closing.Go(func() { closePort(r) })
			testkit.Eventually(t, "the port to close", func() bool { return isFree(r.address) })
			p.slow.Unlock()
			(<-later).want(t, 200, "")
			closing.Wait()
		})
	}
}

func TestRequestUnderWayDoesNotReachAPipelineThatWouldRefuseIt(t *testing.T) {
	r := newRig(t)
	r.serve(r.block("/"))
	c := r.dial("Content-Length: 1\r\nExpect: 100-continue\r\n\r\n")
	c.reply().want(t, 100, "")
	guarded := r.pipeline("guarded", r.block("/"))
	guarded.blocks[0].Token = secret.New("other")
	r.declare(guarded)
	guarded.start()
	c.send("1")
	c.reply().want(t, 503, "edited")
	guarded.wantLanded("")
}

// certify gives b a new certificate, and returns a transport that trusts it alone.
func certify(t *testing.T, b *schema.HTTPInput) *http.Transport {
	cert, key, trust := testkit.Certificate(t)
	b.TLSCert, b.TLSKey = secret.New(cert), secret.New(key)
	return &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true, ForceAttemptHTTP2: true}
}

func TestTLSComesChangesAndGoesOnOneSocket(t *testing.T) {
	r := newRig(t)
	p := r.serve(r.block("/"))
	socket, plain := r.ports[r.address], r.client.Transport
	r.post("/", "1").want(t, 200, "")
	early := r.dial("Content-Length: 0\r\n\r\n")
	early.reply().want(t, 200, "")

	for _, row := range []string{"2", "3"} {
		b := r.block("/")
		r.client.Transport = certify(t, b)
		r.declare(r.pipeline("main", b))
		r.post("https://"+r.address, row).want(t, 200, "")
	}
	early.send(requestLine + "Content-Length: 1\r\n\r\n0")
	early.reply().want(t, 503, "edited")
	if _, err := early.reader.ReadByte(); err != io.EOF {
		t.Errorf("a plain connection outlives the switch to TLS: %v", err)
	}

	r.client.Transport = plain
	r.declare(p)
	r.post("/", "4").want(t, 200, "")
	p.wantLanded("1\n2\n3\n4\n")
	if r.ports[r.address] != socket {
		t.Error("the port was bound anew")
	}
}
