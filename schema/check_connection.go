package schema

import (
	"crypto/tls"
	"crypto/x509"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"kayak/internal/secret"
)

var (
	// Stores differ in what else they refuse, and say so when asked.
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$`)
	hostName   = regexp.MustCompile(`^[A-Za-z0-9._-]*$`)
	regionName = regexp.MustCompile(`^[A-Za-z0-9_-]*$`)
)

func (c *FileConnection) check(d *decoder) {
	if c.Root == "" || strings.ContainsRune(c.Root, 0) {
		d.refuse("root", "Name a directory inside --data-dir.")
	}
}

func (c *S3Connection) check(d *decoder) {
	if !bucketName.MatchString(c.Bucket) {
		d.refuse("bucket", "Give the bucket's name alone, without s3:// or a slash. A folder in it is an output's prefix.")
	}
	if !regionName.MatchString(c.Region) {
		d.refuse("region", "Give the region's code, such as eu-west-1.")
	}
	c.checkEndpoint(d)
	d.requireTogether("access_key_id", "secret_access_key", "Leave out both for the AWS default credential chain.")
	d.checkOneLine("access_key_id", c.AccessKeyID)
	d.checkOneLine("secret_access_key", c.SecretAccessKey)
	d.checkOneLine("session_token", c.SessionToken)
	d.checkAuthorities(c.TLSCA)
	d.require("session_token", "access_key_id")
	d.require("external_id", "role_arn")
	if c.has("role_arn") && !strings.HasPrefix(c.RoleARN, "arn:") {
		d.refuse("role_arn", "Give the role's whole ARN, such as arn:aws:iam::123456789012:role/kayak.")
	}
}

func (d *decoder) checkAuthorities(pem secret.Value) {
	if pem.IsSet() && !x509.NewCertPool().AppendCertsFromPEM([]byte(pem.Reveal())) {
		d.refuse("tls_ca", `It holds no certificate in PEM. Give the content, as in file("ca.pem"), and not the path.`)
	}
}

// require refuses a setting that is of no use without another.
func (d *decoder) require(setting, other string) {
	if d.block.has(setting) && !d.block.has(other) {
		d.refuse(setting, "It has no use without %s. Set that too, or remove it.", other)
	}
}

// checkEndpoint never quotes the endpoint, which may hold a password.
func (c *S3Connection) checkEndpoint(d *decoder) {
	if w := c.find("endpoint"); c.Endpoint == "" {
		if w != nil && w.sensitive {
			d.refuse("endpoint", "It is empty, which would send the rows to AWS. Give it a value, or leave the setting out.")
		}
		return
	}
	u, err := url.Parse(c.Endpoint)
	switch {
	case strings.Contains(c.Endpoint, "@"):
		d.refuse("endpoint", "Take the user and password out of the URL, and set access_key_id and secret_access_key.")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Port() != "" && !isPort(u.Port()):
		d.refuse("endpoint", "Write it as a URL, such as https://s3.example.com or http://localhost:9000.")
	case strings.ContainsAny(c.Endpoint, "?#"):
		d.refuse("endpoint", "Remove the part of the URL from ? or # on.")
	case u.Scheme == "http" && !c.AllowHTTP && c.Known("allow_http"):
		d.refuse("endpoint", "Plain HTTP sends rows unencrypted. Use https, or set allow_http = true.")
	case c.find("endpoint").sensitive:
		// Errors of the network name the host without the rest.
		d.redactor.Add(u.Host)
		d.redactor.Add(u.Hostname())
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
