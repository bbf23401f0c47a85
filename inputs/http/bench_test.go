package http

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
	"kayak/schema"
)

// instantSink takes every batch as if it were in a checkpoint at once.
type instantSink struct{}

func (instantSink) Send(_ context.Context, b *batch.Batch) error {
	b.Done(nil)
	b.Release()
	return nil
}

// nullWriter is a ResponseWriter that costs nothing, and refuses refusals.
type nullWriter struct {
	testing.TB
	header http.Header
}

func (w *nullWriter) Header() http.Header            { return w.header }
func (w *nullWriter) WriteHeader(status int)         { w.Fatalf("got the status %d", status) }
func (*nullWriter) Write(p []byte) (int, error)      { return len(p), nil }
func (*nullWriter) SetWriteDeadline(time.Time) error { return nil }

// BenchmarkRequest times all that a request costs beyond net/http and the pipeline.
func BenchmarkRequest(b *testing.B) {
	block := &schema.HTTPInput{Path: "/", MaxRequestBytes: 1 << 20}
	s := NewServers(slog.New(slog.DiscardHandler))
	p := newPort(s, nil)
	p.site.Store(&site{routes: map[string]*route{"/": newRoute("main", block)}})
	in := s.Input("main", []*schema.HTTPInput{block}, inputs.Env{Dir: b.TempDir()})
	go func() { _ = in.Run(b.Context(), instantSink{}) }()

	var text bytes.Buffer
	testkit.Must(b, rowgen.Write(&text, rowgen.Nested, 100, 1))
	rows := strings.Split(strings.TrimSpace(text.String()), "\n")
	for _, c := range []struct{ name, body string }{
		{"one row", rows[0]},
		{"ndjson", text.String()},
		{"array", fmt.Sprintf("[%s]", strings.Join(rows, ","))},
		{"pretty", strings.ReplaceAll(text.String(), `,"`, ",\n  \"")},
	} {
		b.Run(c.name, func(b *testing.B) {
			body := strings.NewReader(c.body)
			w, r := &nullWriter{b, http.Header{}}, httptest.NewRequest(http.MethodPost, "/", body)
			b.SetBytes(body.Size())
			b.ReportAllocs()
			for b.Loop() {
				_, _ = body.Seek(0, io.SeekStart)
				p.ServeHTTP(w, r)
			}
		})
	}
}
