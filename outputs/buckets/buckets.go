// Package buckets knows which package serves each kind of bucket, so that
// neither plan nor apply need to.
package buckets

import (
	"context"
	"fmt"

	"kayak/outputs"
	"kayak/outputs/s3"
	"kayak/schema"
)

// Open prepares to use the bucket that c declares. It sends no request.
func Open(ctx context.Context, c schema.Bucket) (outputs.Bucket, error) {
	if c, ok := c.(*schema.S3Connection); ok {
		return s3.New(ctx, c)
	}
	return nil, fmt.Errorf("no package serves a %s connection", c.Header().Kind)
}
