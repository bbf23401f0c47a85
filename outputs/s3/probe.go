package s3

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"kayak/outputs"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Probe implements outputs.Bucket. It sends a request that a store checks like
// a write, and then has to refuse.
func (b *Bucket) Probe(ctx context.Context, dir string) error {
	send, passed := b.putPieceOfNothing, "NoSuchUpload"
	if b.checksDigests() {
		send, passed = b.putWrongDigest, "BadDigest"
	}
	switch err := send(ctx, unusedKey(dir)); {
	case err == nil:
		return errNotS3
	case answerIn(err).code == passed:
		return nil
	default:
		return b.explain(ctx, err, "s3:PutObject")
	}
}

// checksDigests reports whether the store promises to refuse a wrong
// Content-MD5. AWS does, except for its directory buckets.
func (b *Bucket) checksDigests() bool {
	return b.client.Options().BaseEndpoint == nil && !strings.HasSuffix(b.name, "--x-s3")
}

// putPieceOfNothing adds to an upload that was never begun, so that no store
// has anywhere to write.
func (b *Bucket) putPieceOfNothing(ctx context.Context, key string) error {
	// rustfs looks for the upload only if its id has this form.
	id := base64.RawURLEncoding.EncodeToString([]byte("kayak." + rand.Text()))
	_, err := b.client.UploadPart(ctx, &s3.UploadPartInput{
		Bucket: &b.name, Key: &key, Body: strings.NewReader("probe"),
		UploadId: &id, PartNumber: aws.Int32(1),
	}, b.asStored)
	return err
}

// putWrongDigest is for AWS, which does not say whether it looks for an upload
// before it checks access.
func (b *Bucket) putWrongDigest(ctx context.Context, key string) error {
	_, err := b.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &b.name, Key: &key, Body: strings.NewReader("probe"),
		IfNoneMatch: aws.String("*"), ContentMD5: aws.String(new(piece).digest()),
	}, b.asStored)
	return err
}

// CanReadBack reports whether the key may ask who wrote an object under dir.
func (b *Bucket) CanReadBack(ctx context.Context, dir string) (bool, error) {
	if allowed, err := b.mayRead(ctx, dir); allowed || err != nil {
		return allowed, err
	}
	// A store can deny everything for a while. The key is put-only if reads are
	// denied both before and after a write that is not.
	if err := b.Probe(ctx, dir); err != nil && !errors.Is(err, outputs.ErrUnverified) {
		return false, err
	}
	return b.mayRead(ctx, dir)
}

// mayRead uses GET because the answer to HEAD has no body to name its error.
func (b *Bucket) mayRead(ctx context.Context, dir string) (bool, error) {
	out, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: aws.String(unusedKey(dir))})
	switch a := answerIn(err); {
	case err == nil:
		out.Body.Close()
		return false, errNotS3
	case a.code == "NoSuchKey":
		return true, nil
	case a.status == http.StatusForbidden && a.code == "AccessDenied":
		return false, nil
	}
	return false, b.explain(ctx, err, "s3:GetObject")
}

// HasParts implements outputs.Bucket.
func (b *Bucket) HasParts(ctx context.Context, dir string) (bool, error) {
	prefix := key(dir, "")
	// Starting after the prefix skips the empty object that a console makes for a folder.
	in := &s3.ListObjectsV2Input{Bucket: &b.name, MaxKeys: aws.Int32(1)}
	if prefix != "" {
		in.Prefix, in.StartAfter = &prefix, &prefix
	}
	out, err := b.client.ListObjectsV2(ctx, in)
	if err != nil {
		return false, b.explain(ctx, err, "s3:ListBucket")
	}
	return len(out.Contents) > 0, nil
}

func unusedKey(dir string) string { return key(dir, "kayak-probe-"+rand.Text()) }
