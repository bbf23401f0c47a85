package s3test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"kayak/internal/testkit"
)

// KMSKey is the id of the key that MinIO encrypts with when it is asked to.
const KMSKey = "lake"

// MinIO starts the real program, which takes about a second. See
// testkit.Program for what happens without it.
func MinIO(t testing.TB) *Server {
	t.Helper()
	program := testkit.Program(t, "minio")
	dir := t.TempDir()
	testkit.Must(t, os.MkdirAll(filepath.Join(dir, "disk", Bucket), 0o755))
	address := freeAddress(t)

	transport := new(http.Transport)
	t.Cleanup(transport.CloseIdleConnections)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.Transport, proxy.ErrorLog = transport, log.New(io.Discard, "", 0)
	s := front(t, proxy, "http://"+address)

	root := s.Key(Full)
	cmd := exec.Command(program, "server", "--quiet", "--address", address, filepath.Join(dir, "disk"))
	cmd.Env = []string{
		"HOME=" + dir, "MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_SITE_REGION=" + region,
		"MINIO_ROOT_USER=" + root.ID, "MINIO_ROOT_PASSWORD=" + root.Secret,
		"MINIO_KMS_SECRET_KEY=" + KMSKey + ":" + base64.StdEncoding.EncodeToString(make([]byte, 32)),
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	testkit.Must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})

	users := s.users(t)
	testkit.Eventually(t, "MinIO to take its users", func() bool {
		select {
		case <-exited:
			t.Fatalf("minio exited: %s", &output)
		default:
		}
		// What is imported while MinIO still loads its accounts can be lost.
		return s.importUsers(t, transport, users) && s.knows(t, PutOnly) && s.knows(t, ReadOnly)
	})
	return s
}

func freeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// users returns the limited keys, with MinIO's built-in policies, as an export
// of its accounts. Importing one is the only way to add a user that needs no
// encrypted request.
func (s *Server) users(t testing.TB) []byte {
	accounts, policies := map[string]map[string]string{}, map[string]map[string]string{}
	for kind, policy := range map[Kind]string{PutOnly: "writeonly", ReadOnly: "readonly"} {
		key := s.Key(kind)
		accounts[key.ID] = map[string]string{"secretKey": key.Secret, "status": "enabled"}
		policies[key.ID] = map[string]string{"policy": policy}
	}
	var export bytes.Buffer
	archive := zip.NewWriter(&export)
	for name, content := range map[string]map[string]map[string]string{"users.json": accounts, "user_mappings.json": policies} {
		file, err := archive.Create("iam-assets/" + name)
		testkit.Must(t, err)
		testkit.Must(t, json.NewEncoder(file).Encode(content))
	}
	testkit.Must(t, archive.Close())
	return export.Bytes()
}

// knows reports whether the store gets as far as the rights of a key.
func (s *Server) knows(t testing.TB, kind Kind) bool {
	key := s.Key(kind)
	_, err := s.Client().GetObject(t.Context(), &s3.GetObjectInput{Bucket: aws.String(Bucket), Key: aws.String("absent")}, func(o *s3.Options) {
		o.Credentials, o.RetryMaxAttempts = credentials.NewStaticCredentialsProvider(key.ID, key.Secret, ""), 1
	})
	refusal, ok := errors.AsType[smithy.APIError](err)
	return ok && refusal.ErrorCode() == map[Kind]string{PutOnly: "AccessDenied", ReadOnly: "NoSuchKey"}[kind]
}

// importUsers reports false while MinIO is starting.
func (s *Server) importUsers(t testing.TB, transport http.RoundTripper, export []byte) bool {
	r, err := http.NewRequest(http.MethodPut, s.DirectURL+"/minio/admin/v3/import-iam", bytes.NewReader(export))
	testkit.Must(t, err)
	hash := fmt.Sprintf("%x", sha256.Sum256(export))
	r.Header.Set("X-Amz-Content-Sha256", hash)
	testkit.Must(t, v4.NewSigner().SignHTTP(t.Context(), s.credentials(), r, hash, "s3", region, time.Now()))
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK
}
