package s3test

import (
	"net/http"
	"slices"
	"strings"
)

// Op is the kind of an S3 request.
type Op string

// The requests that kayak makes.
const (
	PutObject      Op = "PutObject"
	HeadObject     Op = "HeadObject"
	GetObject      Op = "GetObject"
	ListObjects    Op = "ListObjects"
	CreateUpload   Op = "CreateUpload"
	UploadPart     Op = "UploadPart" // also the probe of write access
	CompleteUpload Op = "CompleteUpload"
	AbortUpload    Op = "AbortUpload"
)

// Request is what the front saw of a request.
type Request struct {
	Op          Op // or the method, for any other
	Bucket, Key string
	KeyID       string // of the access key
	Header      http.Header
}

func describe(r *http.Request) Request {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	keyID, _, _ := strings.Cut(credential, "/")
	return Request{Op: opOf(r, key), Bucket: bucket, Key: key, KeyID: keyID, Header: r.Header.Clone()}
}

func opOf(r *http.Request, key string) Op {
	inUpload := r.URL.Query().Has("uploadId")
	switch m := r.Method; {
	case m == http.MethodGet && key == "":
		return ListObjects
	case m == http.MethodGet:
		return GetObject
	case m == http.MethodHead:
		return HeadObject
	case m == http.MethodPut && inUpload:
		return UploadPart
	case m == http.MethodPut && key != "":
		return PutObject
	case m == http.MethodPost && inUpload:
		return CompleteUpload
	case m == http.MethodPost:
		return CreateUpload
	case m == http.MethodDelete && inUpload:
		return AbortUpload
	}
	return Op(r.Method)
}

func (r Request) isAny(ops []Op) bool { return len(ops) == 0 || slices.Contains(ops, r.Op) }

// Requests returns those of the given kinds, or all, that have reached the
// front, whatever became of them.
func (s *Server) Requests(ops ...Op) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !r.isAny(ops) })
}

// Writes returns how many requests have tried to make an object appear at key.
func (s *Server) Writes(key string) int {
	return len(slices.DeleteFunc(s.Requests(PutObject, CompleteUpload), func(r Request) bool { return r.Key != key }))
}
