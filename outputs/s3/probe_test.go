package s3

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kayak/internal/s3test"
	"kayak/internal/secret"
	"kayak/internal/testkit"
	"kayak/outputs"
	"kayak/schema"
)

func TestProbe(t *testing.T) {
	onBothStores(t, map[string]storeTest{
		"it tells keys apart and leaves nothing": probeTellsKeysApart,
		"only a key that may read reads back":    onlyAReaderReadsBack,
		"parts are found under their own folder": partsAreFoundUnderTheirFolder,
	})
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if wantError(t, err, text); errors.Is(err, outputs.ErrUnverified) || errors.Is(err, outputs.ErrUnreachable) {
		t.Errorf("%q is not a refusal", err)
	}
}

func wantKind(t *testing.T, err, kind error, text string) {
	t.Helper()
	if wantError(t, err, text); !errors.Is(err, kind) {
		t.Errorf("%q does not wrap %q", err, kind)
	}
}

func probeTellsKeysApart(t *testing.T, s *s3test.Server, dir string) {
	testkit.Must(t, open(t, s.Use(s3test.PutOnly).Connection()).Probe(t.Context(), dir))
	wantRefusal(t, open(t, s.Use(s3test.ReadOnly).Connection()).Probe(t.Context(), dir), "allow the key s3:PutObject")
	c := s.Use(s3test.Full).Connection()
	testkit.Must(t, open(t, c).Probe(t.Context(), dir))
	c.Bucket = "missing"
	wantRefusal(t, open(t, c).Probe(t.Context(), dir), `the bucket "missing" does not exist`)

	for _, r := range s.Requests() {
		if r.Op != s3test.UploadPart || !strings.HasPrefix(r.Key, dir+"/") {
			t.Errorf("the probe sent %s to %s", r.Op, r.Key)
		}
		wantNoUploads(t, s, r.Key)
	}
	buckets, err := s.Client().ListBuckets(t.Context(), nil)
	testkit.Must(t, err)
	if objects := s.Objects(t, dir); len(objects) != 0 || len(buckets.Buckets) != 1 {
		t.Errorf("the store has %d objects and %d buckets", len(objects), len(buckets.Buckets))
	}
}

func TestMinIORefusesWrongSettings(t *testing.T) {
	t.Parallel()
	s := s3test.MinIO(t)
	for want, edit := range map[string]func(*schema.S3Connection){
		"check secret_access_key": func(c *schema.S3Connection) { c.SecretAccessKey = secret.New("wrong") },
		"check access_key_id":     func(c *schema.S3Connection) { c.AccessKeyID = secret.New("unknown") },
		"is not in eu-west-1":     func(c *schema.S3Connection) { c.Region = "eu-west-1" },
	} {
		c := s.Connection()
		edit(c)
		b := open(t, c)
		wantRefusal(t, b.Probe(t.Context(), "logs"), want)
		_, err := b.CanReadBack(t.Context(), "logs")
		wantRefusal(t, err, want)
		wantRefusal(t, b.Publish(t.Context(), object("logs", small)), want)
	}

	c := s.Connection()
	c.SecretAccessKey = secret.New(c.SecretAccessKey.Reveal() + "\r\n") // as read from a file
	b := open(t, c)
	testkit.Must(t, b.Probe(t.Context(), ""))
	// The request that AWS gets, on the nearest thing to it.
	if code := answerIn(b.putWrongDigest(t.Context(), "key")).code; code != "BadDigest" || len(s.Objects(t, "")) != 0 {
		t.Errorf("a wrong digest gets %q", code)
	}
}

func onlyAReaderReadsBack(t *testing.T, s *s3test.Server, dir string) {
	for kind, want := range map[s3test.Kind]bool{s3test.Full: true, s3test.PutOnly: false} {
		if got, err := open(t, s.Use(kind).Connection()).CanReadBack(t.Context(), dir); got != want || err != nil {
			t.Errorf("a %s key gives %v, %v", kind, got, err)
		}
	}
}

func TestAnOutageIsNotTakenForAPutOnlyKey(t *testing.T) {
	t.Parallel()
	s := s3test.Fake(t)
	b := open(t, s.Connection())
	for _, fault := range []s3test.Fault{
		s3test.Answer(http.StatusForbidden, "AccessDenied"),
		s3test.Answer(http.StatusBadRequest, "ExpiredToken"),
		s3test.Answer(http.StatusServiceUnavailable, "SlowDown"),
		s3test.DropReply(),
	} {
		heal := s.Inject(fault)
		if got, err := b.CanReadBack(t.Context(), "logs"); err == nil {
			t.Errorf("got the answer %v", got)
		}
		heal()
	}
	s.Inject(s3test.Answer(http.StatusForbidden, "AccessDenied").Times(1))
	if got, err := b.CanReadBack(t.Context(), "logs"); !got || err != nil {
		t.Errorf("an outage that ends before the write probe gives %v, %v", got, err)
	}
}

func partsAreFoundUnderTheirFolder(t *testing.T, s *s3test.Server, dir string) {
	s.Put(t, dir+"/orders/day=1/part.ndjson", small)
	b := open(t, s.Connection())
	for under, want := range map[string]bool{"": true, dir + "/orders": true, dir + "/order": false} {
		if got, err := b.HasParts(t.Context(), under); got != want || err != nil {
			t.Errorf("under %q: got %v, %v", under, got, err)
		}
	}
	_, err := open(t, s.Use(s3test.PutOnly).Connection()).HasParts(t.Context(), dir)
	wantRefusal(t, err, "s3:ListBucket")
}

func TestAnswersAreSortedByWhatTheyProve(t *testing.T) {
	t.Parallel()
	s := s3test.Fake(t)
	b := open(t, s.Connection())
	reply := func(status int, body string) s3test.Fault {
		return s3test.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
	}
	key := s.Key(s3test.Full)
	for _, c := range []struct {
		fault s3test.Fault
		kind  error
		want  string
	}{
		{s3test.Answer(500, "InternalError"), outputs.ErrUnverified, "500 InternalError"},
		{s3test.Answer(501, "NotImplemented"), outputs.ErrUnverified, "501 NotImplemented"},
		{reply(200, "welcome"), outputs.ErrUnverified, "not that of an S3 store"},
		{reply(404, "<html>no such page"), outputs.ErrUnverified, "404"},
		{reply(400, "<Error><Code>Odd</Code><Message>"+key.ID+"\n"+key.Secret+"</Message></Error>"), outputs.ErrUnverified, "Odd: (sensitive value) (sensitive value)"},
		{s3test.Answer(503, "SlowDown"), outputs.ErrUnreachable, "down or overloaded"},
		{reply(502, "<html><hr>bad gateway</html>"), outputs.ErrUnreachable, "down or overloaded"},
		{s3test.DropReply(), outputs.ErrUnreachable, "broke before it answered"},
		{reply(403, "<html><hr>forbidden</html>"), nil, "access is denied"},
		{s3test.Answer(400, "ExpiredToken"), nil, "renew them"},
		{reply(301, "<Error><Code>PermanentRedirect</Code></Error>"), nil, `set region = "eu-north-1"`},
	} {
		heal := s.Inject(c.fault)
		if err := b.Probe(t.Context(), "logs"); c.kind == nil {
			wantRefusal(t, err, c.want)
		} else {
			wantKind(t, err, c.kind, c.want)
		}
		heal()
	}
}

func TestOnlyAWSIsProbedWithAWrongDigest(t *testing.T) {
	t.Parallel()
	c := &schema.S3Connection{Bucket: "events", AccessKeyID: secret.New("id"), SecretAccessKey: secret.New("secret")}
	b := open(t, c)
	status, code := http.StatusBadRequest, "BadDigest"
	// This client stands in for AWS, and opens no connection.
	b.client = s3.New(b.client.Options(), func(o *s3.Options) {
		o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			var sent piece
			sent.append(body)
			digest := r.Header.Get("Content-MD5")
			if r.URL.Host != "events.s3.us-east-1.amazonaws.com" || r.Header.Get("If-None-Match") != "*" || digest == "" || digest == sent.digest() {
				t.Errorf("the request to %s could write: %v", r.URL, r.Header)
			}
			w := httptest.NewRecorder()
			w.WriteHeader(status)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
			return w.Result(), nil
		})
	})
	testkit.Must(t, b.Probe(t.Context(), "logs"))
	status, code = http.StatusForbidden, "AccessDenied"
	wantRefusal(t, b.Probe(t.Context(), "logs"), "access is denied")

	c.Bucket = "events--use1-az4--x-s3"
	if open(t, c).checksDigests() {
		t.Error("a directory bucket would get the request")
	}
}
