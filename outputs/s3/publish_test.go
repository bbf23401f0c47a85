package s3

import (
	"bytes"
	"errors"
	"io"
	"sync"
	"testing"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
	"kayak/outputs"
)

func TestPublish(t *testing.T) {
	onBothStores(t, map[string]storeTest{
		"a repeat sends nothing":                  atBothSizes(repeatSendsNothing),
		"a lost reply is success":                 atBothSizes(lostReplyIsSuccess),
		"a put-only key survives lost replies":    atBothSizes(putOnlyKeySurvivesLostReplies),
		"a name taken in mid-upload stays theirs": atBothSizes(nameTakenInMidUploadStaysTheirs),
		"replace takes the name":                  atBothSizes(replaceTakesTheName),
		"a failed write stores nothing":           atBothSizes(failedWriteStoresNothing),
		"a name is not given up without proof":    nameIsNotGivenUpWithoutProof,
		"one of many writers wins":                oneOfManyWritersWins,
		"a repeat survives a reset":               repeatSurvivesAReset,
		"a prefix stays text":                     prefixStaysText,
		"an empty object is stored":               emptyObjectIsStored,
	})
}

func repeatSendsNothing(t *testing.T, s *s3test.Server, o outputs.Object, content []byte) {
	b := open(t, s.Connection())
	testkit.Must(t, b.Publish(t.Context(), o))
	testkit.Must(t, b.Publish(t.Context(), o))
	wantOnly(t, s, o, content)
	if n := s.Writes(key(o.Dir, o.Name)); n != 1 {
		t.Errorf("got %d writes, want 1", n)
	}
	for _, r := range s.Requests(s3test.PutObject, s3test.UploadPart) {
		if h := r.Header; h.Get("Content-MD5") == "" || h.Get("Content-Encoding") != "" || h.Get("X-Amz-Content-Sha256") != "UNSIGNED-PAYLOAD" {
			t.Errorf("want an MD5, no other hash and no encoding; got %v", h)
		}
	}
	if got := s.Requests(s3test.PutObject, s3test.CreateUpload)[0].Header.Get("Content-Type"); got != o.ContentType {
		t.Errorf("got the content type %q", got)
	}
}

func lostReplyIsSuccess(t *testing.T, s *s3test.Server, o outputs.Object, content []byte) {
	s.Inject(s3test.DropReply().On(s3test.PutObject, s3test.CompleteUpload).Times(1))
	testkit.Must(t, open(t, s.Connection()).Publish(t.Context(), o))
	wantOnly(t, s, o, content)
}

func putOnlyKeySurvivesLostReplies(t *testing.T, s *s3test.Server, o outputs.Object, content []byte) {
	b := open(t, s.Use(s3test.PutOnly).Connection())
	o.Unique = true
	s.Inject(s3test.DropReply().On(s3test.PutObject, s3test.CompleteUpload).Times(1))
	_ = b.Publish(t.Context(), o) // it cannot always know that it succeeded
	s.Inject(s3test.AfterStore(func(string) { t.Error("the object was stored a second time") }))
	testkit.Must(t, b.Publish(t.Context(), o))
	if got := s.Objects(t, o.Dir+"/"); len(got) != 1 || !bytes.Equal(got[key(o.Dir, o.Name)], content) {
		t.Errorf("got %d objects, want the one", len(got))
	}
}

func nameTakenInMidUploadStaysTheirs(t *testing.T, s *s3test.Server, o outputs.Object, _ []byte) {
	write := o.Write
	o.Write = func(w io.Writer) error {
		defer s.Put(t, key(o.Dir, o.Name), []byte("theirs"))
		return write(w)
	}
	if err := open(t, s.Connection()).Publish(t.Context(), o); !errors.Is(err, outputs.ErrNameTaken) {
		t.Errorf("got %v, want ErrNameTaken", err)
	}
	wantOnly(t, s, o, []byte("theirs"))
}

func replaceTakesTheName(t *testing.T, s *s3test.Server, o outputs.Object, content []byte) {
	s.Put(t, key(o.Dir, o.Name), []byte("old"))
	o.Replace = true
	testkit.Must(t, open(t, s.Connection()).Publish(t.Context(), o))
	wantOnly(t, s, o, content)
}

func failedWriteStoresNothing(t *testing.T, s *s3test.Server, o outputs.Object, _ []byte) {
	broken, write := errors.New("the encoder broke"), o.Write
	o.Write = func(w io.Writer) error { return errors.Join(write(w), broken) }
	if err := open(t, s.Connection()).Publish(t.Context(), o); !errors.Is(err, broken) {
		t.Errorf("got %v, want the error of Write", err)
	}
	if got := s.Objects(t, o.Dir+"/"); len(got) != 0 {
		t.Errorf("got %d objects", len(got))
	}
	wantNoUploads(t, s, key(o.Dir, o.Name))
}

func nameIsNotGivenUpWithoutProof(t *testing.T, s *s3test.Server, dir string) {
	b, o := open(t, s.Use(s3test.PutOnly).Connection()), object(dir, small)
	testkit.Must(t, b.Publish(t.Context(), o))
	err := b.Publish(t.Context(), o)
	wantError(t, err, "s3:GetObject")
	if errors.Is(err, outputs.ErrNameTaken) {
		t.Error("our own object was taken for another's")
	}
	wantOnly(t, s, o, small)
}

func oneOfManyWritersWins(t *testing.T, s *s3test.Server, dir string) {
	b := open(t, s.Connection())
	var (
		wg      sync.WaitGroup
		winners = make(chan []byte, 8)
	)
	for i := range cap(winners) {
		wg.Go(func() {
			content := small[:i+1]
			if err := b.Publish(t.Context(), object(dir, content)); err == nil {
				winners <- content
			} else if !errors.Is(err, outputs.ErrNameTaken) {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if len(winners) != 1 {
		t.Fatalf("got %d winners", len(winners))
	}
	wantOnly(t, s, object(dir, nil), <-winners)
}

// A store that refuses a PUT without reading its body resets the connection.
func repeatSurvivesAReset(t *testing.T, s *s3test.Server, dir string) {
	c := s.Connection()
	c.Endpoint = s.DirectURL
	b, o := open(t, c), object(dir, large[:5<<20])
	o.Unique = true
	for range 5 {
		testkit.Must(t, b.Publish(t.Context(), o))
	}
	wantOnly(t, s, o, large[:5<<20])
}

func prefixStaysText(t *testing.T, s *s3test.Server, dir string) {
	b := open(t, s.Connection())
	for given, want := range map[string]string{
		"/a//b/":               "a/b",
		"day=a%2Fb":            "day=a%2Fb",
		"x?uploadId=1&y#z":     "x?uploadId=1&y#z",
		"sp ace+plus/é/日本/<&>": "sp ace+plus/é/日本/<&>",
	} {
		testkit.Must(t, b.Publish(t.Context(), object("/"+dir+"/"+given, small)))
		wantOnly(t, s, object(dir+"/"+want, nil), small)
	}
}

func emptyObjectIsStored(t *testing.T, s *s3test.Server, dir string) {
	o := object(dir, nil)
	testkit.Must(t, open(t, s.Connection()).Publish(t.Context(), o))
	wantOnly(t, s, o, nil)
}
