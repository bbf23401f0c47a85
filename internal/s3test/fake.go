package s3test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"kayak/internal/testkit"
)

// Fake starts a store in memory. It limits the PutOnly and ReadOnly keys, lets
// any other do everything, and checks no secret.
func Fake(t testing.TB) *Server {
	t.Helper()
	backend := s3mem.New()
	testkit.Must(t, backend.CreateBucket(Bucket))
	store := gofakes3.New(backend).Server()
	direct := httptest.NewServer(store)
	t.Cleanup(direct.Close)

	// What gofakes3 leaves out, in the order of a real store.
	var s *Server
	s = front(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := describe(r)
		reads := req.isAny([]Op{HeadObject, GetObject, ListObjects})
		switch {
		case reads && req.KeyID == s.Key(PutOnly).ID, !reads && req.KeyID == s.Key(ReadOnly).ID:
			refuse(w, r, http.StatusForbidden, "AccessDenied")
		case req.Bucket != Bucket:
			refuse(w, r, http.StatusNotFound, "NoSuchBucket")
		case req.Op == CompleteUpload && r.Header.Get("If-None-Match") == "*" && exists(backend, req.Key):
			refuse(w, r, http.StatusPreconditionFailed, "PreconditionFailed")
		default:
			store.ServeHTTP(w, r)
		}
	}), direct.URL)
	return s
}

func exists(backend *s3mem.Backend, key string) bool {
	_, err := backend.HeadObject(Bucket, key)
	return err == nil
}
