package http

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is Servers with a client. Unless a test shortens them, nothing times out.
type rig struct {
	*Servers
	t       *testing.T
	address string
	client  *http.Client
}

func newRig(t *testing.T) *rig {
	r := &rig{Servers: NewServers(slog.New(slog.DiscardHandler)), t: t, address: freeAddress(t)}
	r.timeouts = timeouts{header: time.Minute, progress: time.Minute, idle: time.Minute, patience: time.Minute, grace: time.Minute}
	r.client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		r.Shutdown(ended)
	})
	return r
}

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer l.Close()
	return l.Addr().String()
}

// block returns an input with the default settings.
func (r *rig) block(path string) *schema.HTTPInput {
	return &schema.HTTPInput{
		Type: "input", Kind: "http", Name: "hook",
		Listen:                r.address,
		Path:                  path,
		SignatureHeader:       "X-Hub-Signature-256",
		MaxRequestBytes:       32 << 20,
		IdempotencyHeader:     "Idempotency-Key",
		IdempotencyWindowSecs: 86400,
	}
}

func config(pipelines ...*pipeline) *schema.Config {
	cfg := new(schema.Config)
	for _, p := range pipelines {
		declared := &schema.Pipeline{Type: "pipeline", Name: p.name}
		for _, b := range p.blocks {
			declared.Inputs = append(declared.Inputs, b)
		}
		cfg.Pipelines = append(cfg.Pipelines, declared)
	}
	return cfg
}

func (r *rig) declare(pipelines ...*pipeline) {
	r.t.Helper()
	change, err := r.Prepare(config(pipelines...))
	testkit.Must(r.t, err)
	change.Commit()
}

// serve declares and starts a lone pipeline.
func (r *rig) serve(blocks ...*schema.HTTPInput) *pipeline {
	p := r.pipeline("main", blocks...)
	r.declare(p)
	p.start()
	return p
}

type reply struct {
	status int
	body   string
	header http.Header
}

// try sends a request with headers given as name, value, name, value.
func (r *rig) try(method, url string, body io.Reader, headers ...string) (reply, error) {
	if strings.HasPrefix(url, "/") {
		url = "http://" + r.address + url
	}
	req, err := http.NewRequestWithContext(r.t.Context(), method, url, body)
	if err != nil {
		return reply{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return reply{resp.StatusCode, string(text), resp.Header}, err
}

func (r *rig) post(url, body string, headers ...string) reply {
	r.t.Helper()
	got, err := r.try(http.MethodPost, url, strings.NewReader(body), headers...)
	if err != nil {
		r.t.Error(err)
	}
	return got
}

// postLater posts to / from another goroutine.
func (r *rig) postLater(body string, headers ...string) <-chan reply {
	later := make(chan reply, 1)
	go func() { later <- r.post("/", body, headers...) }()
	return later
}

func (got reply) want(t *testing.T, status int, text string) {
	t.Helper()
	if got.status != status || !strings.Contains(got.body, text) {
		t.Errorf("got %d %s, want %d with %q", got.status, got.body, status, text)
	}
	if status == http.StatusServiceUnavailable && got.header.Get("Retry-After") == "" {
		t.Error("a 503 lacks Retry-After")
	}
}

func gzipped(text string) string {
	var buf bytes.Buffer
	w, _ := gzip.NewWriterLevel(&buf, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	w.Close()
	return buf.String()
}

// pipeline keeps the contract of inputs.Sink, with its checkpoint in memory.
type pipeline struct {
	rig    *rig
	name   string
	dir    string
	blocks []*schema.HTTPInput
	// stop ends the run, settles every batch, and returns the error of Run.
	stop func() error

	// The pipeline takes no batch while full is locked, and saves none while
	// slow is.
	full, slow sync.Mutex
	batches    chan *batch.Batch

	mu      sync.Mutex
	taken   int
	fault   fault
	rows    []byte
	cursors state.Cursors
}

// fault is how a pipeline fails, until it starts again.
type fault int

const (
	none fault = iota
	beforeSave
	afterSave
)

func (r *rig) pipeline(name string, blocks ...*schema.HTTPInput) *pipeline {
	p := &pipeline{rig: r, name: name, dir: r.t.TempDir(), blocks: blocks, stop: func() error { return nil }}
	r.t.Cleanup(func() { _ = p.stop() })
	return p
}

func (p *pipeline) start() {
	p.fail(none)
	p.batches = make(chan *batch.Batch)
	in := p.rig.Input(p.name, p.blocks, inputs.Env{Cursors: p.cursors.Clone(), Dir: p.dir, Log: p.rig.log})
	ctx, cancel := context.WithCancel(context.Background())
	var (
		wg  sync.WaitGroup
		err error
	)
	wg.Go(func() {
		err = in.Run(ctx, p)
		close(p.batches)
	})
	wg.Go(func() { p.record(in.(inputs.Syncer)) })
	p.stop = func() error {
		cancel()
		wg.Wait()
		return err
	}
}

func (p *pipeline) restart() {
	p.rig.t.Helper()
	testkit.Must(p.rig.t, p.stop())
	p.start()
}

func (p *pipeline) Send(ctx context.Context, b *batch.Batch) error {
	for !p.full.TryLock() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
	p.full.Unlock()
	select {
	case p.batches <- b:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *pipeline) record(in inputs.Syncer) {
	cursors := p.cursors.Clone()
	var err error
	for b := range p.batches {
		if b.Advance != nil {
			b.Advance(&cursors)
		}
		p.mu.Lock()
		p.taken++
		p.mu.Unlock()
		if err == nil {
			err = p.save(b, cursors, in)
		}
		b.Done(err)
		b.Release()
	}
}

func (p *pipeline) save(b *batch.Batch, cursors state.Cursors, in inputs.Syncer) error {
	p.slow.Lock()
	defer p.slow.Unlock()
	if !b.Whole {
		p.rig.t.Error("a request's batch is not marked whole")
	}
	if err := in.Sync(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.fault != beforeSave {
		p.rows, p.cursors = append(p.rows, b.Data...), cursors
	}
	if p.fault != none {
		return errors.New("the disk failed")
	}
	return nil
}

func (p *pipeline) fail(f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = f
}

func (p *pipeline) landed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.rows)
}

func (p *pipeline) wantLanded(want string) {
	p.rig.t.Helper()
	if got := p.landed(); got != want {
		p.rig.t.Errorf("%s holds %.200q, want %.200q", p.name, got, want)
	}
}

func (p *pipeline) awaitTaken(batches int) {
	p.rig.t.Helper()
	testkit.Eventually(p.rig.t, "the pipeline to take a batch", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.taken >= batches
	})
}
