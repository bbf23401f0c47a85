package s3

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"kayak/outputs"
)

const (
	piecesInFlight = 3
	// abortGrace is how long an abort may take, even once the context has ended.
	abortGrace = 2 * time.Second
)

// upload is one attempt to store an object: fill, commit, and always discard.
// It holds back one piece, so that an object no larger takes a single PUT.
type upload struct {
	ctx    context.Context
	bucket *Bucket
	key    string
	object outputs.Object

	held piece

	id       *string // of the multipart upload, while there is one to abort
	sent     []*types.CompletedPart
	senders  *errgroup.Group
	sendCtx  context.Context // ends, with the cause, once the upload has failed
	stopSend context.CancelCauseFunc
}

func newUpload(ctx context.Context, b *Bucket, o outputs.Object) *upload {
	u := &upload{ctx: ctx, bucket: b, key: key(o.Dir, o.Name), object: o, senders: new(errgroup.Group)}
	u.senders.SetLimit(piecesInFlight)
	u.sendCtx, u.stopSend = context.WithCancelCause(ctx)
	return u
}

// fill takes all of the object's bytes. None of them shows under the key yet.
func (u *upload) fill() error {
	if err := u.object.Write(u); err != nil {
		return err
	}
	if u.id != nil {
		u.sendHeld()
	}
	return cmp.Or(u.senders.Wait(), context.Cause(u.sendCtx))
}

// Write blocks while piecesInFlight pieces are on their way and another is full.
func (u *upload) Write(data []byte) (int, error) {
	for n := 0; ; {
		if u.sendCtx.Err() != nil {
			return n, context.Cause(u.sendCtx)
		}
		room := pieceSize(u.object.SizeHint, len(u.sent)) - u.held.size
		next := data[n : n+int(min(room, int64(len(data)-n)))]
		u.held.append(next)
		if n += len(next); n == len(data) {
			return n, nil
		}
		if u.id != nil || u.begin() == nil {
			u.sendHeld()
		}
	}
}

func (u *upload) begin() error {
	out, err := u.bucket.client.CreateMultipartUpload(u.ctx, &s3.CreateMultipartUploadInput{
		Bucket: &u.bucket.name, Key: &u.key, ContentType: u.contentType(), Metadata: u.metadata(),
	}, u.bucket.asStored)
	if err == nil && out.UploadId == nil {
		err = errNotS3
	}
	if err != nil {
		return u.fail(u.bucket.explain(u.ctx, err, "s3:PutObject"))
	}
	u.id = out.UploadId
	return nil
}

// sendHeld hashes and sends the held piece in the background.
func (u *upload) sendHeld() {
	p, done := u.held, &types.CompletedPart{PartNumber: aws.Int32(int32(len(u.sent) + 1))}
	u.held, u.sent = piece{}, append(u.sent, done)
	u.senders.Go(func() error {
		defer p.release()
		if *done.PartNumber > maxPieces {
			return u.fail(fmt.Errorf("the object needs more than S3's %d pieces; rotate sooner", maxPieces))
		}
		out, err := u.bucket.client.UploadPart(u.sendCtx, &s3.UploadPartInput{
			Bucket: &u.bucket.name, Key: &u.key, UploadId: u.id, PartNumber: done.PartNumber,
			Body: p.reader(), ContentMD5: aws.String(p.digest()),
		}, signDigestOnly, tryHarder)
		if err != nil {
			return u.fail(u.bucket.explain(u.ctx, err, "s3:PutObject"))
		}
		done.ETag = out.ETag
		return nil
	})
}

// fail stops the other pieces, and returns the upload's first error.
func (u *upload) fail(err error) error {
	u.stopSend(err)
	return context.Cause(u.sendCtx)
}

// commit makes the object appear. Its error is not yet explained.
func (u *upload) commit() error {
	var ifNoneMatch *string
	if !u.object.Replace {
		ifNoneMatch = aws.String("*")
	}
	if u.id == nil {
		out, err := u.bucket.client.PutObject(u.ctx, &s3.PutObjectInput{
			Bucket: &u.bucket.name, Key: &u.key, ContentType: u.contentType(), Metadata: u.metadata(),
			IfNoneMatch: ifNoneMatch, Body: u.held.reader(), ContentMD5: aws.String(u.held.digest()),
		}, signDigestOnly, u.bucket.asStored)
		if err == nil && out.ETag == nil {
			return errNotS3
		}
		return err
	}
	var all types.CompletedMultipartUpload
	for _, p := range u.sent {
		all.Parts = append(all.Parts, *p)
	}
	_, err := u.bucket.client.CompleteMultipartUpload(u.ctx, &s3.CompleteMultipartUploadInput{
		Bucket: &u.bucket.name, Key: &u.key, UploadId: u.id, IfNoneMatch: ifNoneMatch, MultipartUpload: &all,
	}, tryHarder)
	if err == nil {
		u.id = nil
	}
	return err
}

// discard frees what the upload still holds, here and in the store. Pieces that
// it cannot remove are invisible, and left to the bucket's lifecycle rule.
func (u *upload) discard() {
	u.stopSend(nil)
	_ = u.senders.Wait()
	u.held.release()
	if u.id == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(u.ctx), abortGrace)
	defer cancel()
	_, _ = u.bucket.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{
		Bucket: &u.bucket.name, Key: &u.key, UploadId: u.id,
	})
}

func (u *upload) metadata() map[string]string { return map[string]string{idField: u.object.ID} }

func (u *upload) contentType() *string {
	return aws.String(cmp.Or(u.object.ContentType, "application/octet-stream"))
}

// signDigestOnly spares a SHA-256 of the body. The signature covers
// Content-MD5, and that covers the body.
func signDigestOnly(o *s3.Options) {
	o.APIOptions = append(o.APIOptions, v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware)
}

// tryHarder is for a request whose failure would waste all the pieces before it.
func tryHarder(o *s3.Options) { o.Retryer = retryer(5) }
