package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kayak/internal/s3test"
)

func TestEditsUnderSteadyRequestsRefuseNoneAndLoseNone(t *testing.T) {
	t.Parallel()
	first := endpoint("a", "", toDisk("out", rotate("max_rows", 5000)))
	second := endpoint("a", "max_request_bytes = 9999", toDisk("out", rotate("max_rows", 3000)))
	renamed := strings.Replace(second, `pipeline "a"`, `pipeline "b"`, 1) + "moved {\n  from = pipeline.a\n  to = pipeline.b\n}\n"
	p := newProject(t, first)
	k := p.apply()
	kept := k.sender()
	fresh := &sender{t: t, url: kept.url, transport: &http.Transport{DisableKeepAlives: true}}
	load := startCrowd(t, func(n int) {
		[]*sender{kept, kept, kept, fresh}[n%4].post("/a", numbered(n, n+1), "Idempotency-Key", fmt.Sprint(n)).want(200, "")
		time.Sleep(time.Millisecond)
	})
	for i, edit := range []string{second, first + endpoint("c", "", toDisk("c")), first, renamed} {
		load.await(t, 50)
		p.declare(edit)
		k.says("reloaded", i+1)
	}
	load.await(t, 50)
	sent := load.stop()
	kept.post("/a", numbered(0, 1), "Idempotency-Key", "0").want(200, "") // its key came through every edit
	k.stop()
	wantEachOnce(t, p.parts("data/out").joined(), numbered(0, sent))
}

// Odd requests carry a key, and are sent until they get a 200. Even ones have
// none, and are sent once.
func TestKillsUnderLoadLoseNoAnsweredRequestAndRepeatNoRetry(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+endpoint("a", "", toDisk("disk", rotate("max_rows", 500)), toS3("out", rotate("max_rows", 2000))))
	k := p.apply()
	var (
		current    atomic.Pointer[sender]
		unanswered sync.Map
		retries    atomic.Int64
	)
	current.Store(k.sender())
	withKey := func(n int) answer {
		return current.Load().post("/a", numbered(n, n+1), "Idempotency-Key", fmt.Sprint(n))
	}
	load := startCrowd(t, func(n int) {
		if n%2 == 0 && current.Load().post("/a", numbered(n, n+1)).status != 200 {
			unanswered.Store(n, true)
		}
		for n%2 == 1 && withKey(n).status != 200 && t.Context().Err() == nil {
			retries.Add(1)
			time.Sleep(5 * time.Millisecond)
		}
	})
	random := rand.New(rand.NewPCG(*crashSeed, 0))
	for range *crashKills {
		load.await(t, random.IntN(100))
		time.Sleep(time.Duration(random.Int64N(int64(10 * time.Millisecond))))
		k.kill()
		k = p.apply()
		current.Store(k.sender())
	}
	sent := load.stop()
	for n := 1; n < sent; n += 2 * (1 + sent/100) {
		withKey(n).want(200, fmt.Sprintf(`{"rows":%d}`, requestRows))
	}
	k.stop()
	if retries.Load() == 0 {
		t.Error("no kill cut off a request")
	}

	landed := p.parts("data/disk").joined()
	var due strings.Builder
	for n := range sent {
		if _, maybe := unanswered.Load(n); !maybe || strings.Contains(landed, numbered(n, n+1)) {
			due.WriteString(numbered(n, n+1))
		}
	}
	wantEachOnce(t, landed, due.String())
	wantRows(t, files(store.Objects(t, "out/")).joined(), landed)
	p.wantNoWorkFiles()
}
