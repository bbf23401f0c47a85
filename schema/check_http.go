package schema

import (
	"net"
	"path"
	"regexp"
	"strings"
	"unicode"
)

var headerName = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$")

func (in *HTTPInput) check(d *decoder) {
	host, port, err := net.SplitHostPort(in.Listen)
	switch open := !in.has("token") && !in.has("hmac_secret"); {
	case err != nil || !isPort(port) || !isHost(host):
		d.refuse("listen", `Write it as host:port, such as "127.0.0.1:8080", or ":8080" for every interface.`)
	case open && !in.AllowAnonymous && in.Known("allow_anonymous") && !isLoopback(host):
		d.refuse("listen", "Anyone who can reach this address could send rows. Set token or hmac_secret, listen on 127.0.0.1, or set allow_anonymous = true.")
	}
	isForeign := func(r rune) bool { return r == '?' || r == '#' || unicode.IsSpace(r) || unicode.IsControl(r) }
	clean := path.Clean(in.Path)
	if !strings.HasPrefix(in.Path, "/") || strings.ContainsFunc(in.Path, isForeign) || in.Path != clean && (clean == "/" || in.Path != clean+"/") {
		d.refuse("path", `It must start with a slash, as "/events" does, and have no query, space, "//" or "..".`)
	}
	d.checkOneLine("token", in.Token)
	if !headerName.MatchString(in.SignatureHeader) {
		d.refuse("signature_header", "Give the name of an HTTP header, without a colon or a space.")
	}
	if !headerName.MatchString(in.IdempotencyHeader) {
		d.refuse("idempotency_header", "Give the name of an HTTP header, without a colon or a space.")
	}
	d.checkKeyPair(in.TLSCert, in.TLSKey, "Leave out both for plain HTTP.")
}

// listeners holds the HTTP inputs seen so far, by port.
type listeners map[string][]*listener

type listener struct {
	host  string
	first *HTTPInput
	paths map[string]*Pipeline
}

// claim refuses an input that cannot share its port with the earlier ones.
func (ls listeners) claim(l *loader, p *Pipeline, in *HTTPInput) {
	if !in.Known("listen") || !in.Known("path") {
		return
	}
	host, port, _ := net.SplitHostPort(in.Listen) // checked, as it is known
	var shared *listener
	for _, other := range ls[port] {
		if other.host == host {
			shared = other
		} else if port != "0" && overlap(host, other.host) {
			l.errorf(in.At("listen"), "Port in use twice",
				"The input at %s listens on the same port, and the two addresses overlap. To share a port, write listen the same way in both.", place(other.first.Range))
		}
	}
	if shared == nil {
		shared = &listener{host: host, first: in, paths: map[string]*Pipeline{}}
		ls[port] = append(ls[port], shared)
	}
	if other := shared.paths[in.Path]; other != nil {
		l.errorf(in.At("path"), "Path in use twice", "%s already takes the requests for %s on this address. Give each input a path or a port of its own.", other.Address(), in.Path)
	}
	shared.paths[in.Path] = p
	if !sameTLS(shared.first, in) {
		l.errorf(in.At("tls_cert"), "Inputs on one port differ in TLS", "The input at %s shares this address. Give both the same tls_cert and tls_key, or another port.", place(shared.first.Range))
	}
}

// overlap reports whether two different hosts cannot both bind one port.
func overlap(a, b string) bool {
	everywhere := func(host string) bool { return host == "" || host == "0.0.0.0" || host == "::" }
	return everywhere(a) || everywhere(b) || min(a, b) == "127.0.0.1" && max(a, b) == "localhost"
}

func sameTLS(a, b *HTTPInput) bool {
	for _, in := range []*HTTPInput{a, b} {
		if !in.Known("tls_cert") || !in.Known("tls_key") {
			return a.has("tls_cert") == b.has("tls_cert")
		}
	}
	return a.TLSCert == b.TLSCert && a.TLSKey == b.TLSKey
}
