package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kayak/outputs"
)

// idField is the metadata that holds an object's ID. Objects outlive versions
// of kayak, so it must never change.
const idField = "kayak-id"

var (
	errAbsent   = errors.New("the object is not there")
	errNoAccess = errors.New("the key may not read it; allow it s3:GetObject and s3:ListBucket")
)

// Publish implements outputs.Destination.
func (b *Bucket) Publish(ctx context.Context, o outputs.Object) error {
	if err := b.publish(ctx, o); err != nil {
		return fmt.Errorf("upload %s: %w", key(o.Dir, o.Name), err)
	}
	return nil
}

// Release has nothing to drop, since the ID is stored with the object.
func (*Bucket) Release(outputs.Object) error { return nil }

func (b *Bucket) publish(ctx context.Context, o outputs.Object) error {
	// Looking first spares an upload that would be refused, and protects others'
	// objects on stores that ignore If-None-Match.
	if !o.Unique && !o.Replace {
		if err := b.confirm(ctx, o); !errors.Is(err, errAbsent) && !errors.Is(err, errNoAccess) {
			return err
		}
	}

	u := newUpload(ctx, b, o)
	defer u.discard()
	if err := u.fill(); err != nil {
		return err
	}
	err := u.commit()
	switch a := answerIn(err); {
	case err == nil:
		return nil
	case a.status == http.StatusPreconditionFailed && !o.Replace:
		if o.Unique {
			return nil
		}
		if err = b.confirm(ctx, o); err != nil && !errors.Is(err, outputs.ErrNameTaken) {
			return fmt.Errorf("the name is in use, and the store does not tell by whom: %w", err)
		}
		return err
	case (a.code == "NoSuchUpload" || broke(err)) && b.confirm(ctx, o) == nil:
		// An earlier try stored it. A completed upload is forgotten, and a store that
		// refuses a large PUT may reset the connection before its 412 is read.
		return nil
	}
	return b.explain(ctx, err, "s3:PutObject")
}

// confirm returns nil if o is stored under its name, and outputs.ErrNameTaken
// if another object is.
func (b *Bucket) confirm(ctx context.Context, o outputs.Object) error {
	out, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &b.name, Key: aws.String(key(o.Dir, o.Name))})
	switch status := answerIn(err).status; {
	case err == nil && out.Metadata[idField] == o.ID:
		return nil
	case err == nil:
		return outputs.ErrNameTaken
	case status == http.StatusNotFound:
		return errAbsent
	case status == http.StatusForbidden:
		return errNoAccess
	case status == http.StatusBadRequest:
		// An expired token or a wrong region, which only an answer with a body names.
		if _, cause := b.mayRead(ctx, o.Dir); cause != nil {
			return cause
		}
	}
	return b.explain(ctx, err, "s3:GetObject")
}
