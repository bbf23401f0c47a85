package schema

import (
	"crypto/tls"
	"crypto/x509"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"kayak/internal/secret"
)

// The checks here serve several kinds of block.

var hostName = regexp.MustCompile(`^[A-Za-z0-9._-]*$`)

// require refuses a setting that is of no use without another.
func (d *decoder) require(setting, other string) {
	if d.block.has(setting) && !d.block.has(other) {
		d.refuse(setting, "It has no use without %s. Set that too, or remove it.", other)
	}
}

func (d *decoder) checkAuthorities(pem secret.Value) {
	if pem.IsSet() && !x509.NewCertPool().AppendCertsFromPEM([]byte(pem.Reveal())) {
		d.refuse("tls_ca", `It holds no certificate in PEM. Give the content, as in file("ca.pem"), and not the path.`)
	}
}

func isHost(s string) bool {
	_, err := netip.ParseAddr(s)
	return err == nil || hostName.MatchString(s)
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host) // a name is no loopback address
	return ip.IsLoopback() || strings.EqualFold(host, "localhost")
}

func (d *decoder) checkKeyPair(cert, key secret.Value, advice string) {
	d.requireTogether("tls_cert", "tls_key", advice)
	if cert.IsSet() && key.IsSet() {
		// The error may quote from the key, so it is not passed on.
		if _, err := tls.X509KeyPair([]byte(cert.Reveal()), []byte(key.Reveal())); err != nil {
			d.refuse("tls_cert", `tls_cert and tls_key are not a certificate and its unencrypted key, in PEM. Give their contents, as in file("cert.pem"), and not their paths.`)
		}
	}
}

func isPort(s string) bool {
	_, err := strconv.ParseUint(s, 10, 16)
	return err == nil
}

func (d *decoder) requireTogether(a, b, advice string) {
	if d.block.has(a) == d.block.has(b) {
		return
	}
	if d.block.has(b) {
		a, b = b, a
	}
	d.refuse(b, "%s is set, and needs %s too. %s", a, b, advice)
}

// checkOneLine refuses a credential that could not travel in a header.
func (d *decoder) checkOneLine(setting string, v secret.Value) {
	if text := v.Reveal(); strings.ContainsFunc(text, unicode.IsControl) || text != strings.TrimSpace(text) {
		d.refuse(setting, "It has a line break, or a space at one end. Remove that where the value is kept, or use trimspace(...).")
	}
}
