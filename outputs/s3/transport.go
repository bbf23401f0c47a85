package s3

import (
	"context"
	"net"
	"net/http"
	"time"
)

const (
	// stallTimeout is how long a connection may move no byte either way.
	stallTimeout = 30 * time.Second
	// connectTimeout bounds the dial, and then the TLS handshake.
	connectTimeout = 10 * time.Second
)

// watchForStalls makes t give up on a connection that stands still for the
// timeout, at any point of a request. A request that moves has no time limit.
func watchForStalls(t *http.Transport, timeout time.Duration) *http.Transport {
	dialer := net.Dialer{Timeout: connectTimeout}
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &watchedConn{conn, timeout}, nil
	}
	t.TLSHandshakeTimeout = connectTimeout
	t.DisableKeepAlives = false
	t.IdleConnTimeout = timeout / 2
	t.MaxIdleConnsPerHost = 64
	// On a shared HTTP/2 connection, other requests would hide a stalled one.
	t.Protocols = new(http.Protocols)
	t.Protocols.SetHTTP1(true)
	if t.TLSClientConfig != nil {
		t.TLSClientConfig.NextProtos = nil
	}
	return t
}

// watchedConn puts off both deadlines at each read and write, because the
// read of the answer is already waiting while the request is written.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c *watchedConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}
