package http

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"

	"kayak/schema"
)

// route is one input block, ready to take requests.
type route struct {
	*schema.HTTPInput
	pipeline string
	source   string // its URL
	// token is hashed, so that a comparison does not give away even its length.
	token     [sha256.Size]byte
	keyHeader string // in canonical form
}

func newRoute(pipeline string, in *schema.HTTPInput) *route {
	scheme := "http://"
	if in.TLSCert.IsSet() {
		scheme = "https://"
	}
	return &route{
		HTTPInput: in,
		pipeline:  pipeline,
		source:    scheme + in.Listen + in.Path,
		token:     sha256.Sum256([]byte(in.Token.Reveal())),
		keyHeader: http.CanonicalHeaderKey(in.IdempotencyHeader),
	}
}

func (rt *route) checkToken(header http.Header) error {
	if !rt.Token.IsSet() {
		return nil
	}
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	sum := sha256.Sum256([]byte(strings.TrimLeft(token, " ")))
	if !strings.EqualFold(scheme, "Bearer") || !hmac.Equal(sum[:], rt.token[:]) {
		return errToken
	}
	return nil
}

var sameOrigin http.CrossOriginProtection

// checkOrigin keeps web pages from an input that only loopback guards, since a
// browser on the same machine would send their requests.
func (rt *route) checkOrigin(r *http.Request) error {
	if !rt.AllowAnonymous && !rt.Token.IsSet() && !rt.HMACSecret.IsSet() && sameOrigin.Check(r) != nil {
		return errOrigin
	}
	return nil
}

// signature returns the HMAC that a request claims for its body, if rt needs one.
func (rt *route) signature(header http.Header) ([]byte, error) {
	if !rt.HMACSecret.IsSet() {
		return nil, nil
	}
	claimed, err := hex.DecodeString(strings.TrimPrefix(header.Get(rt.SignatureHeader), "sha256="))
	if err != nil || len(claimed) != sha256.Size {
		return nil, refuse(http.StatusUnauthorized, "%s must hold sha256= and the HMAC-SHA256 of the body in hex", rt.SignatureHeader)
	}
	return claimed, nil
}

func (rt *route) checkSignature(claimed, body []byte) error {
	if !rt.HMACSecret.IsSet() {
		return nil
	}
	mac := hmac.New(sha256.New, []byte(rt.HMACSecret.Reveal()))
	mac.Write(body)
	if !hmac.Equal(claimed, mac.Sum(nil)) {
		return refuse(http.StatusUnauthorized, "the signature in %s does not match the body", rt.SignatureHeader)
	}
	return nil
}

// inherits reports whether rt may take a request that old let in before an edit.
func (rt *route) inherits(old *route) bool {
	return rt.pipeline == old.pipeline || rt.Token == old.Token && rt.HMACSecret == old.HMACSecret
}
