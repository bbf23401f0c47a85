package s3

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"kayak/internal/s3test"
	"kayak/internal/secret"
	"kayak/internal/testkit"
	"kayak/outputs"
	"kayak/schema"
)

// setFile points an environment variable at a new file.
func setFile(t *testing.T, variable, content string) {
	path := filepath.Join(t.TempDir(), "file")
	testkit.WriteFile(t, path, content)
	t.Setenv(variable, path)
}

func TestAnEndpointIsTreatedAlikeWhereverItIsSet(t *testing.T) {
	for name, set := range map[string]func(t *testing.T, c *schema.S3Connection, url string){
		"declared":            func(_ *testing.T, c *schema.S3Connection, url string) { c.Endpoint = url },
		"AWS_ENDPOINT_URL":    func(t *testing.T, _ *schema.S3Connection, url string) { t.Setenv("AWS_ENDPOINT_URL", url) },
		"AWS_ENDPOINT_URL_S3": func(t *testing.T, _ *schema.S3Connection, url string) { t.Setenv("AWS_ENDPOINT_URL_S3", url) },
		"profile": func(t *testing.T, _ *schema.S3Connection, url string) {
			setFile(t, "AWS_CONFIG_FILE", "[default]\nendpoint_url = "+url)
		},
		"services section": func(t *testing.T, _ *schema.S3Connection, url string) {
			setFile(t, "AWS_CONFIG_FILE", "[default]\nservices = own\n[services own]\ns3 =\n  endpoint_url = "+url)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := s3test.Fake(t)
			c := s.Connection()
			c.Endpoint, c.AllowHTTP = "", false
			set(t, c, s.URL)
			_, err := New(t.Context(), c)
			wantError(t, err, "set allow_http = true") // which also proves that the probe will stay on loopback

			c.AllowHTTP = true
			testkit.Must(t, open(t, c).Probe(t.Context(), "logs"))
			if got := s.Requests(); len(got) != 1 || got[0].Op != s3test.UploadPart || got[0].Bucket != s3test.Bucket {
				t.Errorf("got the requests %v", got)
			}
		})
	}
}

func TestBadSettingsAreRefusedAtOnce(t *testing.T) {
	for want, c := range map[string]schema.S3Connection{
		"not a URL":  {Endpoint: "localhost:9000"},
		"plain HTTP": {Endpoint: "HTTP://localhost:9000"},
		"set both":   {AccessKeyID: secret.New("id"), SecretAccessKey: secret.New("\n")},
	} {
		_, err := New(t.Context(), &c)
		wantError(t, err, want)
	}
}

func TestTheRegionFallsBack(t *testing.T) {
	want := func(declared, region string) {
		t.Helper()
		if got := open(t, &schema.S3Connection{Region: declared}).client.Options().Region; got != region {
			t.Errorf("got %s, want %s", got, region)
		}
	}
	want("", "us-east-1")
	t.Setenv("AWS_REGION", "eu-west-1")
	want("", "eu-west-1")
	want("ap-south-1", "ap-south-1")
}

func TestTheDefaultChainServesWithoutKeys(t *testing.T) {
	s := s3test.Fake(t)
	s.Inject(s3test.RequireKey("from-the-chain"))
	c := s.Connection()
	wantRefusal(t, open(t, c).Probe(t.Context(), ""), "does not know the access key")
	c.AccessKeyID, c.SecretAccessKey = secret.Value{}, secret.Value{}
	wantRefusal(t, open(t, c).Probe(t.Context(), ""), "no credentials found")

	setFile(t, "AWS_CONFIG_FILE", "[default]\ncredential_process = echo hunter2")
	err := open(t, c).Probe(t.Context(), "")
	if wantRefusal(t, err, "credential chain failed"); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error quotes the process: %v", err)
	}

	t.Setenv("AWS_ACCESS_KEY_ID", "from-the-chain")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	testkit.Must(t, open(t, c).Probe(t.Context(), ""))
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 1 {
			t.Errorf("the request used %s", r.Proto)
		}
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprint(w, "<Error><Code>NoSuchUpload</Code></Error>")
	}))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	c := s3test.Fake(t).Connection()
	c.Endpoint = strings.Replace(c.Endpoint, "http:", "https:", 1)
	wantRefusal(t, open(t, c).Probe(t.Context(), ""), "does not speak TLS")
	c.Endpoint = server.URL
	wantRefusal(t, open(t, c).Probe(t.Context(), ""), "certificate is not trusted")
	authority, declared := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), *c
	declared.TLSCA = secret.New(authority)
	testkit.Must(t, open(t, &declared).Probe(t.Context(), ""))
	setFile(t, "AWS_CA_BUNDLE", authority)
	testkit.Must(t, open(t, c).Probe(t.Context(), ""))

	server.Close()
	wantKind(t, open(t, c).Probe(t.Context(), ""), outputs.ErrUnreachable, "connection was refused")
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	s, elsewhere := s3test.Fake(t), s3test.Fake(t)
	s.Inject(s3test.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
	}))
	wantRefusal(t, open(t, s.Connection()).Publish(t.Context(), object("logs", small)), "check region and endpoint")
	if n := len(elsewhere.Requests()); n != 0 {
		t.Errorf("%d requests went elsewhere", n)
	}
}
