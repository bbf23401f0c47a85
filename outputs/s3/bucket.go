// Package s3 is the destination that stores objects in an S3 bucket, on AWS or
// on a compatible store.
package s3

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kayak/internal/state"
	"kayak/schema"
)

// Bucket is an outputs.Bucket.
type Bucket struct {
	name      string
	client    *s3.Client
	transport *http.Transport
	keys      *keySource
	storage   state.Storage
}

// New prepares to use the bucket that c declares. It sends no request.
func New(ctx context.Context, c *schema.S3Connection) (*Bucket, error) {
	cfg, err := loadConfig(ctx, c)
	if err != nil {
		return nil, err
	}
	b := &Bucket{
		name: c.Bucket,
		// The loaded transport has the proxy and the certificates of the AWS settings.
		transport: watchForStalls(cfg.HTTPClient.(*awshttp.BuildableClient).GetTransport(), stallTimeout),
		keys:      &keySource{provider: cfg.Credentials, hasRole: c.RoleARN != ""},
	}
	b.client = s3.NewFromConfig(cfg, func(o *s3.Options) {
		if c.Endpoint != "" {
			o.BaseEndpoint = &c.Endpoint
		}
		o.UsePathStyle = o.BaseEndpoint != nil
		o.Credentials = b.keys
		// No redirect is followed, since one could lead to plain HTTP.
		o.HTTPClient = smithyhttp.ClientDoFunc(b.transport.RoundTrip)
		o.Retryer, o.RetryMaxAttempts = retryer(3), 0
		// The SDK's own checksums need a body encoding that some stores keep as content.
		o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if endpoint := b.client.Options().BaseEndpoint; endpoint != nil {
		if err := checkEndpoint(*endpoint, c); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Close implements outputs.Bucket.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

// retryer rides out a blip, and leaves outages to the caller. It has no quota,
// which an outage would drain.
func retryer(attempts int) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return 5 * time.Millisecond << (2 * attempt), nil
		})
	})
}

// key joins dir and name with single slashes. Unlike path.Join, it gives dots
// no meaning.
func key(dir, name string) string {
	return strings.Join(append(strings.FieldsFunc(dir, func(r rune) bool { return r == '/' }), name), "/")
}
