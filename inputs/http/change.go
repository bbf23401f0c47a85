package http

import (
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"

	"kayak/inputs/http/keys"
	"kayak/schema"
)

// Change is a reload that can no longer fail. It needs Commit or Abandon.
type Change struct {
	servers   *Servers
	ports     map[string]*port // all that are to be, by resolved address
	sites     map[string]*site // likewise
	pipelines map[string]bool  // those with a route
}

// site is what a port serves. It does not change once committed.
type site struct {
	address *net.TCPAddr
	routes  map[string]*route // by path
	tls     *tls.Config       // nil for plain HTTP
}

// Prepare binds the ports that cfg adds, and disturbs nothing that runs.
func (s *Servers) Prepare(cfg *schema.Config) (*Change, error) {
	c := &Change{servers: s, ports: make(map[string]*port), sites: make(map[string]*site), pipelines: make(map[string]bool)}
	for _, p := range cfg.Pipelines {
		for _, in := range p.Inputs {
			if in, ok := in.(*schema.HTTPInput); ok {
				if err := c.add(p.Name, in); err != nil {
					return nil, fmt.Errorf("%s: %s: %w", p.Address(), in.Address(), err)
				}
			}
		}
	}
	for address, site := range c.sites {
		p := s.ports[address]
		if p == nil {
			listener, err := listen(site.address, c.leaving(site.address.Port))
			if err != nil {
				c.Abandon()
				return nil, err
			}
			p = newPort(s, listener)
		}
		c.ports[address] = p
	}
	return c, nil
}

// add gives an input its route. The schema has compared addresses as they are
// written, but two names may yet resolve to one.
func (c *Change) add(pipeline string, in *schema.HTTPInput) error {
	address, err := net.ResolveTCPAddr("tcp", in.Listen)
	if err != nil {
		return err
	}
	if address.IP.IsUnspecified() {
		address.IP = nil // every spelling of "all addresses" binds the same socket
	}
	for _, other := range c.sites {
		if other.address.Port == address.Port && (other.address.IP == nil) != (address.IP == nil) {
			return fmt.Errorf("%s overlaps %s: give the inputs that share a port the same listen address", address, other.address)
		}
	}
	at := c.sites[address.String()]
	if at == nil {
		at = &site{address: address, routes: make(map[string]*route)}
		if in.TLSCert.IsSet() {
			at.tls = &tls.Config{NextProtos: []string{"http/1.1"}}
		}
		c.sites[address.String()] = at
	}
	if other := at.routes[in.Path]; other != nil {
		return fmt.Errorf("pipeline.%s already takes %s on %s: choose another path", other.pipeline, in.Path, address)
	}
	if in.TLSCert.IsSet() != (at.tls != nil) {
		return fmt.Errorf("%s cannot serve both TLS and plain HTTP: set tls_cert on all of its inputs or on none", address)
	}
	if at.tls != nil {
		cert, err := tls.X509KeyPair([]byte(in.TLSCert.Reveal()), []byte(in.TLSKey.Reveal()))
		if err != nil {
			return errors.New("tls_cert and tls_key are not a certificate and its key in PEM") // err may quote the key
		}
		at.tls.Certificates = append(at.tls.Certificates, cert)
	}
	at.routes[in.Path] = newRoute(pipeline, in)
	c.pipelines[pipeline] = true
	return nil
}

// leaving returns the listeners with this port number that Commit will close.
func (c *Change) leaving(number int) (listeners []*net.TCPListener) {
	for address, p := range c.servers.ports {
		if c.sites[address] == nil && p.site.Load().address.Port == number {
			listeners = append(listeners, p.listener)
		}
	}
	return listeners
}

// Commit switches routes, credentials and certificates, starts the new ports,
// and closes those no longer declared once their requests have been answered.
func (c *Change) Commit() {
	s := c.servers
	s.mu.Lock()
	for address, p := range c.ports {
		p.site.Store(c.sites[address])
	}
	maps.DeleteFunc(s.journals, func(pipeline string, _ *keys.Journal) bool { return !c.pipelines[pipeline] })
	s.changed.fire()
	s.mu.Unlock()

	for address, p := range c.ports {
		if s.ports[address] == nil {
			go p.serve()
		}
	}
	for address, p := range s.ports {
		if c.ports[address] == nil {
			s.retire(p)
		}
	}
	s.ports = c.ports
}

// Abandon frees the ports that Prepare bound. After Commit it does nothing.
func (c *Change) Abandon() {
	for _, p := range c.ports {
		if p.site.Load() == nil {
			p.Close()
		}
	}
}
