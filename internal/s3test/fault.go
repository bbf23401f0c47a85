package s3test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
)

// Fault stands between a client and the store. It acts on every request,
// unless On or Times narrow it. The client tries each request a few times.
type Fault struct {
	act   func(s *Server, w http.ResponseWriter, r *http.Request, next http.HandlerFunc)
	ops   []Op
	times int // left; below 0 for no end
}

// On narrows f to some kinds of request.
func (f Fault) On(ops ...Op) Fault {
	f.ops = ops
	return f
}

// Times ends f after n requests.
func (f Fault) Times(n int) Fault {
	f.times = n
	return f
}

// Inject turns a fault on, and returns what turns it off. Earlier faults act first.
func (s *Server) Inject(f Fault) (heal func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &f)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		f.times = 0
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, describe(r))
	faults := slices.Clone(s.faults)
	s.mu.Unlock()
	s.pass(w, r, faults)
}

// pass hands the request through those of the faults that apply to it.
func (s *Server) pass(w http.ResponseWriter, r *http.Request, faults []*Fault) {
	for i, f := range faults {
		if s.spend(f, describe(r)) {
			f.act(s, w, r, func(w http.ResponseWriter, r *http.Request) { s.pass(w, r, faults[i+1:]) })
			return
		}
	}
	s.store.ServeHTTP(w, r)
}

func (s *Server) spend(f *Fault, r Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f.times == 0 || !r.isAny(f.ops) {
		return false
	}
	f.times--
	return true
}

// Intercept is a fault of the test's own. Calling next leads on to the store.
func Intercept(act func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc)) Fault {
	return Fault{times: -1, act: func(_ *Server, w http.ResponseWriter, r *http.Request, next http.HandlerFunc) { act(w, r, next) }}
}

// Answer replies with an S3 error, such as 403 ExpiredToken, in the store's place.
func Answer(status int, code string) Fault {
	return Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) { refuse(w, r, status, code) })
}

// Hang says nothing until the client gives up.
func Hang() Fault {
	return Fault{times: -1, act: func(s *Server, _ http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		_, _ = io.Copy(io.Discard, r.Body) // only then is a closed connection noticed
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
		panic(http.ErrAbortHandler)
	}}
}

// DropReply lets the store do the request, and then cuts the connection.
func DropReply() Fault {
	return Intercept(func(_ http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		perform(r, next)
		panic(http.ErrAbortHandler)
	})
}

// AfterStore calls hook once an object is stored, before the client hears of it.
func AfterStore(hook func(key string)) Fault {
	return Intercept(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		reply := perform(r, next)
		if reply.Code == http.StatusOK {
			hook(describe(r).Key)
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	}).On(PutObject, CompleteUpload)
}

// DenyReads makes every key act as a put-only one.
func DenyReads() Fault {
	return Answer(http.StatusForbidden, "AccessDenied").On(HeadObject, GetObject, ListObjects)
}

// RequireKey makes the store know no access key but id.
func RequireKey(id string) Fault {
	return Intercept(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if describe(r).KeyID != id {
			refuse(w, r, http.StatusForbidden, "InvalidAccessKeyId")
			return
		}
		next(w, r)
	})
}

// perform does the request and keeps the reply.
func perform(r *http.Request, next http.HandlerFunc) *httptest.ResponseRecorder {
	r.Header.Del("Expect") // or the store's "100 Continue" would pass for its reply
	reply := httptest.NewRecorder()
	next(reply, r)
	return reply
}

func refuse(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body) // or the client may see a reset instead
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, http.StatusText(status))
}
