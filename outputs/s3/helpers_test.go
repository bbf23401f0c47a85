package s3

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"go.uber.org/goleak"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
	"kayak/outputs"
	"kayak/schema"
)

var _ outputs.Destination = (*Bucket)(nil)

// TestMain keeps the tests from the machine's AWS settings and from its role.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "AWS_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	goleak.VerifyTestMain(m)
}

// storeTest is a test that holds on any store. It owns the keys under dir.
type storeTest func(t *testing.T, s *s3test.Server, dir string)

// onBothStores shares one MinIO among the tests, since it is slow to start.
func onBothStores(t *testing.T, tests map[string]storeTest) {
	t.Parallel()
	for store, start := range map[string]func(testing.TB) *s3test.Server{"fake": s3test.Fake, "minio": s3test.MinIO} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			s := start(t)
			for name, test := range tests {
				t.Run(name, func(t *testing.T) { test(t, s.Another(t), rand.Text()) })
			}
		})
	}
}

func open(t testing.TB, c *schema.S3Connection) *Bucket {
	t.Helper()
	b, err := New(t.Context(), c)
	testkit.Must(t, err)
	t.Cleanup(b.Close)
	return b
}

var (
	small = noise(1000)
	large = noise(minPieceSize + 1000) // two pieces
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = mathrand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// atBothSizes runs a test with a single PUT and with a multipart upload.
func atBothSizes(test func(t *testing.T, s *s3test.Server, o outputs.Object, content []byte)) storeTest {
	return func(t *testing.T, s *s3test.Server, dir string) {
		for _, content := range [][]byte{small, large} {
			t.Run(fmt.Sprint(len(content), " bytes"), func(t *testing.T) {
				test(t, s.Another(t), object(fmt.Sprint(dir, "/", len(content)), content), content)
			})
		}
	}
}

func object(dir string, content []byte) outputs.Object {
	return outputs.Object{
		Dir: dir, Name: "part.ndjson", ID: rand.Text(), ContentType: "application/x-ndjson", SizeHint: int64(len(content)),
		Write: func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		},
	}
}

// wantOnly checks that o's directory holds content under o's name, and nothing else.
func wantOnly(t *testing.T, s *s3test.Server, o outputs.Object, content []byte) {
	t.Helper()
	objects := s.Objects(t, o.Dir+"/")
	if got, ok := objects[o.Dir+"/"+o.Name]; !ok || len(objects) != 1 || !bytes.Equal(got, content) {
		t.Errorf("got %d objects, and %d bytes under the name; want one, with its %d bytes", len(objects), len(got), len(content))
	}
	wantNoUploads(t, s, key(o.Dir, o.Name))
}

// wantNoUploads takes a whole key, since MinIO lists no uploads by a prefix.
func wantNoUploads(t *testing.T, s *s3test.Server, key string) {
	t.Helper()
	out, err := s.Client().ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{
		Bucket: aws.String(s3test.Bucket), Prefix: &key,
	})
	if answerIn(err).code == "NoSuchUpload" {
		return // how the fake says that it never had one
	}
	testkit.Must(t, err)
	if len(out.Uploads) > 0 {
		t.Errorf("%d multipart uploads were left behind", len(out.Uploads))
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
	if got := err.Error(); len(got) > 300 || strings.Contains(got, "RequestID") || strings.Contains(got, "operation error") {
		t.Errorf("the error is not fit for users: %s", got)
	}
}
