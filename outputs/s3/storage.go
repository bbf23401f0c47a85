package s3

import (
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kayak/internal/state"
	"kayak/outputs"
)

// With implements outputs.Bucket.
func (b *Bucket) With(storage state.Storage) outputs.Bucket {
	with := *b
	with.storage = storage
	return &with
}

// asStored marks a request that begins an object. A probe is marked alike, so
// that a policy which asks for a class or for encryption judges it as a write.
func (b *Bucket) asStored(o *s3.Options) {
	for header, value := range map[string]string{
		"X-Amz-Storage-Class":                         b.storage.Class,
		"X-Amz-Server-Side-Encryption":                b.storage.Encryption,
		"X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id": b.storage.KMSKeyID,
	} {
		if value != "" {
			o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue(header, value))
		}
	}
}
