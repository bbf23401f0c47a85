package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

func TestPlanTellsWhichKeysMayWriteAndWritesNothing(t *testing.T) {
	t.Parallel()
	store := s3test.MinIO(t)
	full, putOnly, readOnly := store.Use(s3test.Full).HCL("lake"), store.Use(s3test.PutOnly).HCL("lake"), store.Use(s3test.ReadOnly).HCL("lake")
	key := store.Key(s3test.Full)
	for _, c := range []struct {
		connection string
		code       int
		says       string
	}{
		{full, 0, "may write to s3://events/out"},
		{putOnly, 0, "may write to s3://events/out"},
		{readOnly, 1, "allow the key s3:PutObject"},
		{strings.Replace(full, key.Secret, "not-the-secret", 1), 1, "check secret_access_key"},
		{strings.Replace(full, key.ID, "not-a-key", 1), 1, "check access_key_id"},
		{strings.Replace(full, `"events"`, `"missing"`, 1), 1, `the bucket "missing" does not exist`},
		{strings.Replace(full, "= true", "= false", 1), 1, "set allow_http = true"},
	} {
		p := newProject(t, c.connection+tail("a", toS3("out", halfHourly)))
		p.write("a.ndjson", rows(0, 10))
		wantText(t, p.plan(c.code, "--strict"), c.says)
	}

	buckets, err := store.Client().ListBuckets(t.Context(), &s3.ListBucketsInput{})
	testkit.Must(t, err)
	uploads, err := store.Client().ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: aws.String(s3test.Bucket)})
	testkit.Must(t, err)
	if objects := store.Objects(t, ""); len(objects) > 0 || len(uploads.Uploads) > 0 || len(buckets.Buckets) != 1 {
		t.Errorf("the store has %d objects, %d uploads and %d buckets", len(objects), len(uploads.Uploads), len(buckets.Buckets))
	}
	if sent := store.Requests(s3test.PutObject, s3test.CreateUpload); len(sent) > 0 {
		t.Errorf("sent what could have written: %v", sent)
	}
}

func TestAChangedSecretIsAChangeAndShowsNowhere(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	const declared = `variable "secret" { sensitive = true }
connection "s3" "lake" {
  bucket            = "events"
  endpoint          = ENDPOINT
  allow_http        = true
  access_key_id     = %s
  secret_access_key = %s
}
`
	for source, expression := range map[string]string{
		"literal": `"PLACEHOLDER"`, "environment": `"${SECRET}"`, "file": `file("secret")`, "variable": "var.secret", "computed": `trimspace(" ${SECRET}")`,
	} {
		t.Run(source, func(t *testing.T) {
			p := newProject(t, "")
			p.write("a.ndjson", rows(0, 10))
			use := func(secret string) {
				p.env = []string{"ENDPOINT=" + store.URL, "SECRET=" + secret, "KAYAK_VAR_secret=" + secret}
				p.write("secret", secret+"\n")
				p.declare(fmt.Sprintf(declared, `"hush-key"`, strings.Replace(expression, "PLACEHOLDER", secret, 1)) + tail("a", toS3(source, halfHourly)))
			}
			use("hush-one")
			shown := p.once() + p.plan(0, "--detailed-exitcode")

			use("hush-two")
			wantText(t, p.plan(2, "--detailed-exitcode"), "~ secret_access_key = (sensitive value)", "Plan: 0 to add, 2 to change")
			for _, view := range []string{"--no-color", "--json", "--markdown"} {
				shown += p.plan(0, view) + p.plan(0, view, "--offline")
				heal := store.Inject(s3test.Answer(400, "Echo-hush-key-hush-two-"+strings.TrimPrefix(store.URL, "http://")))
				shown += p.plan(1, view, "--strict")
				heal()
			}
			wantText(t, shown, "Echo-")

			shown += p.once() + p.start("status", "--json").exits(0)
			for _, path := range p.tree() {
				if content, err := os.ReadFile(p.path(path)); err == nil && strings.HasPrefix(path, ".kayak/") {
					shown += string(content)
				}
			}
			wantText(t, shown, `"origins"`) // the state was read
			for line := range strings.Lines(shown) {
				if strings.Contains(line, "hush") || strings.Contains(line, strings.TrimPrefix(store.URL, "http://")) {
					t.Errorf("a secret shows in %q", line)
				}
			}
		})
	}
}
