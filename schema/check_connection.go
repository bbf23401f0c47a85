package schema

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	// Stores differ in what else they refuse, and say so when asked.
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,254}$`)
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
