package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

const anyRole = "arn:aws:iam::123456789012:role/kayak" // MinIO gives the rights of the key

// lake declares connection.s3.lake with those credentials.
func lake(store *s3test.Server, credentials string) string {
	return fmt.Sprintf("connection \"s3\" \"lake\" {\nbucket = \"events\"\nendpoint = %q\nallow_http = true\n%s\n}\n", store.URL, credentials)
}

func TestATemporaryKeyThatMustEncrypt(t *testing.T) {
	t.Parallel()
	store := s3test.MinIO(t)
	root := store.Key(s3test.Full)
	issued, err := sts.New(sts.Options{
		BaseEndpoint: &store.DirectURL, Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider(root.ID, root.Secret, ""),
	}).AssumeRole(t.Context(), &sts.AssumeRoleInput{RoleArn: aws.String(anyRole), RoleSessionName: aws.String("test"), Policy: aws.String(`{
		"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:PutObject", "Resource": "arn:aws:s3:::events/*",
		"Condition": {"StringEquals": {"s3:x-amz-server-side-encryption": "aws:kms"}}}]}`)})
	testkit.Must(t, err)
	key := issued.Credentials
	connection := lake(store, fmt.Sprintf("access_key_id = %q\nsecret_access_key = %q\nsession_token = %q", *key.AccessKeyId, *key.SecretAccessKey, *key.SessionToken))

	p := newProject(t, connection+tail("a", toS3("up", halfHourly)))
	p.write("a.ndjson", rows(0, 5))
	wantText(t, p.apply("--once").exits(1), "access is denied")
	p.declare(connection + tail("a", toS3("up", halfHourly, `storage_class = "REDUCED_REDUNDANCY"`, `server_side_encryption = "aws:kms"`, `kms_key_id = "`+s3test.KMSKey+`"`)))
	printed := p.start("plan", "conf", "--data-dir", "data", "--strict").exits(0) + p.once()
	p.wantNowhere(printed, *key.SessionToken)

	objects := files(store.Objects(t, ""))
	wantRows(t, objects.joined(), rows(0, 5))
	head, err := store.Client().HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: aws.String(s3test.Bucket), Key: &objects.names()[0]})
	if testkit.Must(t, err); head.StorageClass != "REDUCED_REDUNDANCY" || head.ServerSideEncryption != "aws:kms" {
		t.Errorf("the object is %q and %q", head.StorageClass, head.ServerSideEncryption)
	}
}

func TestAProfileAssumesARole(t *testing.T) {
	t.Parallel()
	store := s3test.MinIO(t)
	declare := func(profile string) string {
		return lake(store, fmt.Sprintf("profile = %q\nrole_arn = %q", profile, anyRole)) + tail("a", toS3("up", halfHourly))
	}
	p, root := newProject(t, declare("absent")), store.Key(s3test.Full)
	p.write("a.ndjson", rows(0, 5))
	const profile = "[%s]\naws_access_key_id = %s\naws_secret_access_key = %s\n"
	p.write(".aws/credentials", fmt.Sprintf(profile+profile, "ingest", root.ID, root.Secret, "wrong", root.ID, "another-secret"))
	wantText(t, p.apply("--once").exits(1), `no profile "absent"`)
	p.declare(declare("wrong"))
	wantText(t, p.apply("--once").exits(1), "assuming the role failed")

	p.declare(declare("ingest"))
	p.once()
	wantRows(t, files(store.Objects(t, "")).joined(), rows(0, 5))
	if put := store.Requests(s3test.PutObject)[0]; put.KeyID == root.ID || put.Header.Get("X-Amz-Security-Token") == "" {
		t.Errorf("the upload used the key %s", put.KeyID)
	}
}

func TestTheBacklogOfARemovedOutputIsStillEncrypted(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+tail("a", toS3("up", rotate("max_rows", 1), `server_side_encryption = "AES256"`)))
	p.write("a.ndjson", `"`+strings.Repeat("x", 9<<20)+"\"\n{}\n")
	heal := store.Inject(s3test.Answer(http.StatusServiceUnavailable, "SlowDown").On(s3test.PutObject, s3test.CreateUpload))
	k := p.apply()
	p.awaitRead("a", 2)
	p.awaitStatus("a", "the outage", inPhase(state.Degraded))
	k.kill()

	heal()
	p.declare(store.HCL("lake") + tail("a", toDisk("out")))
	p.once()
	wantLines(t, store.Objects(t, "up/"), 1, 1)
	for _, r := range store.Requests(s3test.PutObject, s3test.CreateUpload) {
		if r.Header.Get("X-Amz-Server-Side-Encryption") != "AES256" {
			t.Errorf("%s %s asked for no encryption", r.Op, r.Key)
		}
	}
}
