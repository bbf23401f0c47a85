package http

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
)

const keyHeader = "Idempotency-Key"

// forgetJournals leaves only what a new process would have.
func (r *rig) forgetJournals() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.journals)
}

func TestRetryLandsOnce(t *testing.T) {
	r := newRig(t)
	named := r.block("/named")
	named.IdempotencyHeader = "X-GitHub-Delivery"
	p := r.serve(r.block("/"), named)
	sendAll := func() {
		r.post("/", "1\n2", keyHeader, "a").want(t, 200, `{"rows":2}`)
		r.post("/", gzipped("[1,2]"), keyHeader, "a", "Content-Encoding", "gzip").want(t, 200, `{"rows":2}`)
		r.post("/", "1\n3", keyHeader, "a").want(t, 422, "other rows")
		r.post("/", "bad", keyHeader, "b").want(t, 400, "")
		r.post("/", "1\n2", keyHeader, "b").want(t, 200, `{"rows":2}`)
		r.post("/named", "4", "x-github-delivery", "a").want(t, 200, `{"rows":1}`)
		p.wantLanded("1\n2\n1\n2\n4\n")
	}
	sendAll()
	sendAll()

	journal := r.journals["main"]
	p.restart()
	sendAll()
	if r.journals["main"] != journal {
		t.Error("a reload read the journal again")
	}
	r.forgetJournals()
	p.restart()
	sendAll()
}

func TestKeyIsForgottenAfterItsWindow(t *testing.T) {
	r := newRig(t)
	brief := r.block("/")
	brief.IdempotencyWindowSecs = 0.01
	p := r.serve(brief, r.block("/long"))
	r.post("/", "1", keyHeader, "a").want(t, 200, "")
	testkit.Eventually(t, "the key to expire", func() bool { return r.post("/", "2", keyHeader, "a").status == 200 })
	p.wantLanded("1\n2\n")
}

func TestRetrySharesTheFateOfTheRequestUnderWay(t *testing.T) {
	for name, f := range map[string]fault{"saved": none, "lost": beforeSave, "saved unawares": afterSave} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			p := r.serve(r.block("/"))
			r.post("/", "0", keyHeader, "earlier").want(t, 200, "")
			p.fail(f)
			p.slow.Lock()
			first := r.postLater("1", keyHeader, "a")
			p.awaitTaken(2)
			retries := []<-chan reply{r.postLater("1", keyHeader, "a"), r.postLater("1", keyHeader, "a")}
			p.slow.Unlock()
			if f == none {
				(<-first).want(t, 200, "")
			} else {
				(<-first).want(t, 503, "may or may not")
				p.restart()
			}
			for _, later := range retries {
				(<-later).want(t, 200, `{"rows":1}`)
			}
			p.wantLanded("0\n1\n")
		})
	}
}

func TestDamagedKeysStopThePipeline(t *testing.T) {
	r := newRig(t)
	p := r.serve(r.block("/"))
	r.post("/", "1", keyHeader, "a").want(t, 200, "")
	in := r.running["main"]
	testkit.Must(t, os.RemoveAll(filepath.Join(p.dir, "keys")))

	retry := r.postLater("1", keyHeader, "a")
	<-in.ctx.Done()
	for _, when := range []string{"running", "starting"} {
		if err := p.stop(); !errors.Is(err, state.ErrNeedsRepair) {
			t.Errorf("%s with no keys gives %v", when, err)
		}
		p.start()
	}
	r.declare(r.pipeline("main", r.block("/other")))
	if got := <-retry; got.status == 200 {
		t.Error("a retry was answered without its key")
	}
	p.wantLanded("1\n")
}
