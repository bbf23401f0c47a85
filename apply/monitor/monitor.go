// Package monitor serves /metrics, /healthz and /readyz for a running apply.
package monitor

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"kayak/apply/status"
	"kayak/internal/state"
)

// Monitor is the server, and the metrics that a status.Report lacks.
type Monitor struct {
	report  func() status.Report
	server  http.Server
	running atomic.Bool

	publishErrors  *prometheus.CounterVec
	publishSeconds *prometheus.HistogramVec
}

// New returns a monitor that calls report for each request.
func New(report func() status.Report) *Monitor {
	labels := []string{"pipeline", "output"}
	return &Monitor{
		report: report,
		publishErrors: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "kayak_publish_errors_total", Help: "Failed attempts to publish a part, since kayak started.",
		}, labels),
		publishSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "kayak_publish_seconds", Help: "Time taken to encode and store a part.",
			Buckets: prometheus.ExponentialBuckets(0.004, 4, 9),
		}, labels),
	}
}

// Listen serves in the background until Close, and returns the address.
func (m *Monitor) Listen(address string) (net.Addr, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen needs a free address, such as 127.0.0.1:9464: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(reportCollector(m.report), m.publishErrors, m.publishSeconds,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", m.ready)
	m.server.Handler, m.server.ReadTimeout, m.server.WriteTimeout = mux, time.Minute, time.Minute
	go func() { _ = m.server.Serve(listener) }() // if it fails, so do the probes
	return listener.Addr(), nil
}

// Close ends the server, if there is one.
func (m *Monitor) Close() { m.server.Close() }

// SetRunning says whether the pipelines have been started, and not yet stopped.
func (m *Monitor) SetRunning(running bool) { m.running.Store(running) }

// Publishing returns what is to be told of each attempt to publish a part of an output.
func (m *Monitor) Publishing(pipeline, output string) func(time.Duration, error) {
	failures := m.publishErrors.WithLabelValues(pipeline, output) // shows from 0
	return func(took time.Duration, err error) {
		if err != nil {
			failures.Inc()
		} else {
			m.publishSeconds.WithLabelValues(pipeline, output).Observe(took.Seconds())
		}
	}
}

// ready answers 200 if every pipeline takes rows. It names no error, since
// anybody who can reach the port may ask.
func (m *Monitor) ready(w http.ResponseWriter, _ *http.Request) {
	var reasons []string
	if !m.running.Load() {
		reasons = append(reasons, "kayak is starting or stopping")
	}
	for _, p := range m.report().Pipelines {
		if p.State == state.Blocked || p.State == state.Restarting || p.State == state.Failed {
			reasons = append(reasons, fmt.Sprintf("pipeline %s is %s", p.Name, p.State))
		}
	}
	if reasons != nil {
		http.Error(w, strings.Join(reasons, "\n"), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
