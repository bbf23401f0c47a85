package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

func TestARequestIsTakenOrRefusedWholeAndNeverSplit(t *testing.T) {
	t.Parallel()
	p := newProject(t, endpoint("a", "max_request_bytes = 100000", toDisk("out", rotate("max_rows", 1000))))
	k := p.apply()
	s := k.sender()
	s.post("/a", rows(0, 1)).want(200, `{"rows":1}`)
	s.post("/a", "["+strings.Join(strings.Split(strings.TrimSpace(rows(1, 999)), "\n"), ",")+"]").want(200, `{"rows":998}`)
	s.post("/a", rows(0, 2)+"{oops}\n").want(400, "row 3, on line 3")
	s.post("/a", rows(0, 5000)).want(413, "max_request_bytes")
	s.post("/a", gzipped(rows(999, 1499)), "Content-Encoding", "gzip").want(200, `{"rows":500}`)
	s.post("/a", rows(1499, 1500)).want(200, `{"rows":1}`)
	k.stop()
	wantLines(t, p.parts("data/out"), 1499, 1)
	wantRows(t, p.parts("data/out").joined(), rows(0, 1500))
}

func TestTheWebhookExampleGuardsTwoPipelinesOnOnePort(t *testing.T) {
	const token, key = "the-token", "the-signing-key"
	p := withExamples(t)
	p.env = []string{"EVENTS_TOKEN=" + token, "GITHUB_WEBHOOK_SECRET=" + key}
	k := p.start("apply", "examples/webhook", "--data-dir", "dev_data", "--var", "listen=127.0.0.1:0")
	s := k.sender()
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(rows(5, 6)))
	signed := []string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)), "X-GitHub-Delivery", "1"}

	s.post("/events", rows(0, 1)).want(401, "token")
	s.post("/events", rows(5, 6), signed...).want(401, "token")
	s.post("/github", rows(0, 1), "Authorization", "Bearer "+token).want(401, "X-Hub-Signature-256")
	s.post("/github", rows(0, 1), signed...).want(401, "does not match")
	for range 2 {
		s.post("/events", rows(1, 5), "Authorization", "Bearer "+token, "Idempotency-Key", "1").want(200, `{"rows":4}`)
		s.post("/github", rows(5, 6), signed...).want(200, `{"rows":1}`)
	}
	p.wantNowhere(k.stop(), token, key)
	wantRows(t, p.parts("dev_data/webhook/events").joined(), rows(1, 5))
	wantRows(t, p.parts("dev_data/webhook/github").joined(), rows(5, 6))
}

func TestListeningBeyondLoopbackNeedsAuthenticationOrConsent(t *testing.T) {
	t.Parallel()
	for settings, code := range map[string]int{"": 1, `token = "t"`: 0, "allow_anonymous = true": 0} {
		p := newProject(t, strings.Replace(endpoint("a", settings, toDisk("out")), "127.0.0.1:0", ":8080", 1))
		if said := p.plan(code, "--offline"); code == 1 {
			wantText(t, said, "allow_anonymous")
		}
	}
}

func TestRenewedCertificatesAndTokensNeedNoRestart(t *testing.T) {
	t.Parallel()
	p := newProject(t, endpoint("a", `tls_cert = file("cert")`+"\n"+`tls_key = file("key")`+"\n"+`token = file("token")`, toDisk("out")))
	var s *sender
	var k *process
	for round := range 2 {
		cert, key, trust := testkit.Certificate(t)
		p.write("cert", cert)
		p.write("key", key)
		p.write("token", fmt.Sprintf("token%d\n", round))
		if round == 0 {
			k = p.apply()
			s = k.sender()
			s.post("/a", rows(9, 10)).want(400, "HTTPS")
			s.url = strings.Replace(s.url, "http", "https", 1)
		}
		k.says("reloaded", round)
		s.transport = &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}
		s.post("/a", rows(9, 10), "Authorization", fmt.Sprint("Bearer token", 1-round)).want(401, "token")
		s.post("/a", rows(round, round+1), "Authorization", fmt.Sprint("Bearer token", round)).want(200, "")
	}
	p.wantNowhere(k.stop(), "token0", "token1", strings.Split(testkit.ReadFile(t, p.path("key")), "\n")[1])
	wantRows(t, p.parts("data/out").joined(), rows(0, 2))
}

func TestAnAnswerWaitsForNoUploadUntilTheBacklogIsFull(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+endpoint("a", "", toS3("out", rotate("max_rows", 1), "max_backlog_bytes = 500"))+endpoint("b", "", toDisk("b")))
	heal := store.Inject(s3test.Answer(http.StatusInternalServerError, "InternalError").On(s3test.PutObject))
	k := p.apply()
	s := k.sender()
	s.post("/a", rows(0, 1)).want(200, "")
	s.post("/a", rows(1, 70)).want(200, "")
	p.awaitStatus("a", "the inputs to wait", inPhase(state.Blocked))

	const waiting = 50
	var senders sync.WaitGroup
	for n := 10; n < 10+waiting; n++ {
		senders.Go(func() {
			if got := s.post("/a", numbered(n, n+1)).want(503, "behind"); got.header.Get("Retry-After") == "" {
				t.Error("a 503 lacks Retry-After")
			}
		})
	}
	s.post("/b", rows(0, 1)).want(200, "")
	senders.Wait()
	heal()
	testkit.Eventually(t, "a retry to land", func() bool { return s.post("/a", numbered(10, 10+waiting)).status == 200 })
	k.stop()
	wantRows(t, files(store.Objects(t, "out/")).joined(), numbered(0, 10+waiting))
}
