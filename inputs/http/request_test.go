package http

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"kayak/internal/batch"
	"kayak/internal/secret"
	"kayak/internal/testkit"
)

func TestEveryFormOfBodyGivesTheSameRows(t *testing.T) {
	const rows = `{"n":1.50,"s":"é \u00e9"}` + "\n" + `{"n":[12345678901234567890]}` + "\n"
	utf16, err := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(rows)
	testkit.Must(t, err)
	r := newRig(t)
	p := r.serve(r.block("/"))
	var want strings.Builder
	for _, body := range []string{
		rows,
		strings.TrimSpace(rows),
		"\uFEFF" + strings.ReplaceAll(rows, "\n", "\r\n\r\n"),
		utf16,
		`[{"n":1.50,"s":"é \u00e9"} , {"n":[12345678901234567890]}]`,
		"\r\n[\r\n {\r\n  \"n\": 1.50,\r\n  \"s\": \"é \\u00e9\"\r\n },\r\n {\"n\": [\r\n12345678901234567890]}\r\n]\r\n",
		"{\n  \"n\": 1.50,\n  \"s\": \"é \\u00e9\"\n}\n{\n  \"n\": [12345678901234567890]\n}\n",
	} {
		r.post("/", body, "Content-Type", "application/x-www-form-urlencoded").want(t, 200, `{"rows":2}`)
		r.post("/", gzipped(body), "Content-Encoding", "GZIP").want(t, 200, `{"rows":2}`)
		chunked, err := r.try(http.MethodPost, "/", io.MultiReader(strings.NewReader(body)))
		testkit.Must(t, err)
		chunked.want(t, 200, `{"rows":2}`)
		want.WriteString(rows + rows + rows)
		p.wantLanded(want.String())
	}
	for _, body := range []string{"", "\n \n", "[]", "[\n]\n"} {
		r.post("/", body).want(t, 200, `{"rows":0}`)
	}
	p.wantLanded(want.String())
}

func TestBodiesOfEverySizeLandWhole(t *testing.T) {
	r := newRig(t)
	p := r.serve(r.block("/"))
	var want strings.Builder
	for _, edge := range []int{firstGuess, firstBuffer, 1 << largestPooledLog} {
		for size := edge - 2; size <= edge+1; size++ {
			row := `"` + strings.Repeat("x", size-2) + `"`
			r.post("/", row).want(t, 200, `{"rows":1}`)
			r.post("/", gzipped(row), "Content-Encoding", "gzip").want(t, 200, `{"rows":1}`)
			want.WriteString(row + "\n" + row + "\n")
		}
	}
	p.wantLanded(want.String())
}

func TestRefusedRequestLandsNothing(t *testing.T) {
	r := newRig(t)
	tight := r.block("/tight")
	tight.MaxRequestBytes = 1000
	p := r.serve(r.block("/"), tight)
	fits := strings.Repeat("1234\n", 200)
	zipped := gzipped(fits)

	r.post("/", "{}\n\n{\"secret\":}\n{}").want(t, 400, `{"error":"row 2, on line 3: invalid JSON at byte 11: expected a value","row":2,"line":3}`)
	r.post("/", zipped).want(t, 400, "Content-Encoding: gzip")
	r.post("/", "payload=%7B%7D").want(t, 400, "application/json")
	r.post("/", "--boundary\r\n").want(t, 400, "--data-binary")
	r.post("/", fits, "Content-Encoding", "gzip").want(t, 400, "not gzip")
	r.post("/", zipped[:len(zipped)-1], "Content-Encoding", "gzip").want(t, 400, "cut short")
	r.post("/", "{}", "Idempotency-Key", strings.Repeat("k", maxKeyBytes+1)).want(t, 400, "longer")
	r.post("/other", "{}").want(t, 404, "")
	r.post("/tight", fits+"1").want(t, 413, "max_request_bytes")
	r.post("/tight", gzipped(fits+"1"), "Content-Encoding", "gzip").want(t, 413, "inflated")
	r.post("/", "{}\n\""+strings.Repeat("x", batch.MaxRowBytes-1)+`"`).want(t, 413, "row 2")
	r.post("/", strings.Repeat("1\n", maxRows+1)).want(t, 413, "rows")
	r.post("/", "{}", "Content-Encoding", "br").want(t, 415, "gzip")
	got, err := r.try(http.MethodPost, "/tight", io.MultiReader(strings.NewReader(fits+"1")))
	testkit.Must(t, err)
	got.want(t, 413, "max_request_bytes")
	got, err = r.try(http.MethodGet, "/", nil)
	testkit.Must(t, err)
	if got.want(t, 405, "POST"); got.header.Get("Allow") != "POST" {
		t.Errorf("a 405 has the header %v", got.header)
	}
	p.wantLanded("")

	r.post("/tight", fits).want(t, 200, `{"rows":200}`)
	r.post("/tight", zipped, "Content-Encoding", "gzip").want(t, 200, `{"rows":200}`)
}

func TestCredentialsAreCheckedBeforeTheBody(t *testing.T) {
	const key, header = "It's a Secret to Everybody", "X-Hub-Signature-256"
	sign := func(body string) string {
		mac := hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(body))
		return fmt.Sprintf("sha256=%x", mac.Sum(nil))
	}
	r := newRig(t)
	token, signed, both := r.block("/token"), r.block("/signed"), r.block("/both")
	token.Token, both.Token = secret.New("open"), secret.New("open")
	signed.HMACSecret, both.HMACSecret = secret.New(key), secret.New(key)
	p := r.serve(token, signed, both)

	for _, wrong := range []string{"", "Bearer", "Bearer ope", "Bearer opens", "Basic open", "open"} {
		r.post("/token", "not JSON", "Authorization", wrong).want(t, 401, "bearer token")
	}
	for _, wrong := range []string{"", "sha256=", "sha256=zz", sign("other"), sign("not gzip")[:39]} {
		r.post("/signed", "not gzip", header, wrong, "Content-Encoding", "gzip").want(t, 401, header)
	}
	r.post("/signed", gzipped("0"), header, sign("0"), "Content-Encoding", "gzip").want(t, 401, "does not match")
	r.post("/both", "0", header, sign("0")).want(t, 401, "bearer token")
	r.post("/both", "0", "Authorization", "Bearer open").want(t, 401, header)
	// GitHub's published example passes, to be refused as not JSON.
	r.post("/signed", "Hello, World!", header, "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17").want(t, 400, "row 1")

	r.post("/token", "1", "Authorization", "bearer open").want(t, 200, "")
	r.post("/signed", gzipped("2"), header, sign(gzipped("2")), "Content-Encoding", "gzip").want(t, 200, "")
	r.post("/both", "3", header, sign("3"), "Authorization", "Bearer open").want(t, 200, "")
	p.wantLanded("1\n2\n3\n")
}

func TestAWebPageReachesOnlyAnInputThatAllowsIt(t *testing.T) {
	r := newRig(t)
	closed, open, guarded := r.block("/"), r.block("/open"), r.block("/token")
	open.AllowAnonymous, guarded.Token = true, secret.New("open")
	p := r.serve(closed, open, guarded)
	r.post("/", "0", "Origin", "https://example.com").want(t, 403, "allow_anonymous")
	r.post("/", "0", "Sec-Fetch-Site", "cross-site").want(t, 403, "allow_anonymous")
	r.post("/open", "1", "Origin", "https://example.com").want(t, 200, "")
	r.post("/token", "2", "Origin", "https://example.com", "Authorization", "Bearer open").want(t, 200, "")
	p.wantLanded("1\n2\n")
}

func TestASenderThatReadsOnlyAfterWritingLearnsWhyItWasRefused(t *testing.T) {
	const size = 24 << 20 // more than the sockets hold
	r := newRig(t)
	block := r.block("/")
	block.MaxRequestBytes = 1000
	r.serve(block)
	body := strings.Repeat("1\n", size/2)
	r.dial(fmt.Sprintf("Content-Length: %d\r\n\r\n%s", size, body)).reply().want(t, 413, "max_request_bytes")
	r.dial(fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", size, body)).reply().want(t, 413, "max_request_bytes")
	r.dial(fmt.Sprintf("Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", size)).reply().want(t, 413, "max_request_bytes")
}

func TestAnswerWaitsForTheCheckpoint(t *testing.T) {
	r := newRig(t)
	r.timeouts.patience = 200 * time.Millisecond
	p := r.serve(r.block("/"))
	testkit.Eventually(t, "the input to run", func() bool { return r.post("/", "").status == 200 })
	p.slow.Lock()
	later := r.postLater("1")
	p.awaitTaken(2)
	select {
	case got := <-later:
		t.Errorf("got %d before the checkpoint", got.status)
		p.slow.Unlock()
	case <-time.After(2 * r.timeouts.patience):
		p.slow.Unlock()
		(<-later).want(t, 200, `{"rows":1}`)
	}
}

func TestPipelineThatCannotTakeRowsMeansRetryLater(t *testing.T) {
	r := newRig(t)
	r.timeouts.patience = 100 * time.Millisecond
	p := r.pipeline("main", r.block("/"))
	r.declare(p)
	r.post("/", "1").want(t, 503, "not running")

	p.full.Lock()
	p.start()
	testkit.Eventually(t, "a refusal for the backlog", func() bool {
		got := r.post("/", "2", "Idempotency-Key", "k")
		got.want(t, 503, "")
		return strings.Contains(got.body, "behind")
	})
	p.full.Unlock()
	testkit.Eventually(t, "a retry to land", func() bool { return r.post("/", "2", "Idempotency-Key", "k").status == 200 })

	p.fail(beforeSave)
	r.post("/", "3").want(t, 503, "")
	p.wantLanded("2\n")
}
