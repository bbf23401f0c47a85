package http

import (
	"regexp"
	"strings"
)

// credential matches the names of headers that prove who a sender is.
var credential = regexp.MustCompile(`auth|cookie|credential|hmac|jwt|passw|secret|session|signature|token|(api|access|private)[-_]?key`)

// Path implements batch.Request.
func (q *request) Path() string { return q.route.Path }

// Headers implements batch.Request.
func (q *request) Headers() map[string]string {
	headers := map[string]string{"host": q.r.Host}
	for name, values := range q.r.Header {
		if name = strings.ToLower(name); !credential.MatchString(name) && !strings.EqualFold(name, q.route.SignatureHeader) {
			headers[name] = strings.Join(values, ", ")
		}
	}
	return headers
}
