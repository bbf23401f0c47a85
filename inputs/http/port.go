package http

import (
	"context"
	"crypto/tls"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

const maxHeaderBytes = 32 << 10

// port is one bound address. It is its server's listener and handler.
type port struct {
	servers  *Servers
	listener *net.TCPListener
	server   *http.Server
	site     atomic.Pointer[site] // nil until committed

	connections chan struct{} // an element for each that is open
	closeOnce   sync.Once
	closed      chan struct{}
	served      chan struct{}
}

func newPort(s *Servers, listener *net.TCPListener) *port {
	p := &port{
		servers:     s,
		listener:    listener,
		connections: make(chan struct{}, s.maxConnections),
		closed:      make(chan struct{}),
		served:      make(chan struct{}),
	}
	p.server = &http.Server{
		Handler:           p,
		ReadHeaderTimeout: s.timeouts.header,
		ReadTimeout:       s.timeouts.progress,
		WriteTimeout:      s.timeouts.progress,
		IdleTimeout:       s.timeouts.idle,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          log.New(serverLog{s.log}, "", 0),
		Protocols:         new(http.Protocols),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				<-p.connections
			}
		},
	}
	// With one request at a time on a connection, maxConnections bounds both.
	p.server.Protocols.SetHTTP1(true)
	return p
}

func (p *port) serve() {
	defer close(p.served)
	p.servers.log.Info("listening", "address", p.Addr().String())
	if err := p.server.Serve(p); !errors.Is(err, net.ErrClosed) {
		p.servers.log.Error("stopped listening", "address", p.Addr().String(), "error", err)
	}
}

// drain waits for the connections of a closed port to end, and ends them when ctx does.
func (p *port) drain(ctx context.Context) {
	<-p.served
	if p.server.Shutdown(ctx) != nil {
		p.server.Close()
	}
}

// Accept decides on TLS for each connection, so that an edit needs no new socket.
func (p *port) Accept() (net.Conn, error) {
	select {
	case p.connections <- struct{}{}:
	case <-p.closed:
		return nil, net.ErrClosed
	}
	conn, err := p.listener.Accept()
	if err != nil {
		<-p.connections
		return nil, err
	}
	if config := p.site.Load().tls; config != nil {
		return tls.Server(conn, config), nil
	}
	return conn, nil
}

// isCrowded reports whether a connection should close once answered, so that
// idle ones never keep a new sender out.
func (p *port) isCrowded() bool { return len(p.connections) > cap(p.connections)/4*3 }

func (p *port) Addr() net.Addr { return p.listener.Addr() }

// Close stops accepting.
func (p *port) Close() (err error) {
	p.closeOnce.Do(func() {
		close(p.closed)
		err = p.listener.Close()
	})
	return err
}

// serverLog takes the complaints of net/http. Anyone can cause a failed
// handshake, so that is no warning.
type serverLog struct{ log *slog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	text, level := strings.TrimSpace(string(line)), slog.LevelWarn
	if strings.HasPrefix(text, "http: TLS handshake error") {
		level = slog.LevelDebug
	}
	l.log.Log(context.Background(), level, text)
	return len(line), nil
}
