// Package http takes rows from POST requests, and answers 200 only once they
// are in a checkpoint.
//
// Servers owns the ports, which outlive reloads. A request finds its route on
// a port, is read and checked whole, and then waits for the running input of
// the route's pipeline.
package http

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"kayak/inputs/http/keys"
)

// timeouts are how long a server waits, and for what.
type timeouts struct {
	header   time.Duration // a TLS handshake, and a request's header
	progress time.Duration // each stride of a body, and the writing of an answer
	idle     time.Duration // the next request on a connection
	patience time.Duration // a pipeline that is stopped or behind, memory, or the rest of a refused body
	grace    time.Duration // requests under way on a port that is closing
}

// Servers holds the ports of all pipelines. A process has one.
type Servers struct {
	log      *slog.Logger
	timeouts timeouts
	memory   budget
	// maxConnections bounds what net/http holds for one port. Further
	// connections wait in the kernel's queue.
	maxConnections int

	// ports belongs to the caller of Prepare, Commit and Shutdown.
	ports   map[string]*port // by resolved address
	closing sync.WaitGroup
	// cutOff ends when requests under way may take no longer.
	cutOff context.Context
	cut    context.CancelFunc

	mu       sync.RWMutex
	running  map[string]*input        // by pipeline
	journals map[string]*keys.Journal // likewise, kept from one input for the next
	changed  signal                   // of running, or of routes
}

// NewServers returns Servers with no ports. Calls of Prepare, of the methods
// of its Change, and of Shutdown must not overlap.
func NewServers(log *slog.Logger) *Servers {
	s := &Servers{
		log: log,
		timeouts: timeouts{
			header:   10 * time.Second,
			progress: 20 * time.Second,
			idle:     2 * time.Minute,
			patience: 5 * time.Second,
			grace:    10 * time.Second,
		},
		maxConnections: 4096,
		memory:         budget{size: 96 << 20},
		running:        make(map[string]*input),
		journals:       make(map[string]*keys.Journal),
		changed:        make(signal),
	}
	s.cutOff, s.cut = context.WithCancel(context.Background())
	return s
}

// Shutdown stops accepting, and waits for the requests under way to get their
// answers, for which their pipelines must still be running. It cuts off those
// that remain after ten seconds, or when ctx ends.
func (s *Servers) Shutdown(ctx context.Context) {
	for _, p := range s.ports {
		s.retire(p)
	}
	s.ports = nil
	defer context.AfterFunc(ctx, s.cut)()
	s.closing.Wait()
}

// retire frees p's address at once, and ends its connections in the background.
func (s *Servers) retire(p *port) {
	p.Close()
	s.closing.Go(func() {
		ctx, cancel := context.WithTimeout(s.cutOff, s.timeouts.grace)
		defer cancel()
		p.drain(ctx)
	})
}

// signal wakes all who wait for a change to something under a lock.
type signal chan struct{}

func (s *signal) fire() {
	close(*s)
	*s = make(signal)
}

// wait reports whether s fired before the deadline.
func (s signal) wait(deadline time.Time) bool {
	select {
	case <-s:
		return true
	case <-time.After(time.Until(deadline)):
		return false
	}
}
