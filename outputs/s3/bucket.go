// Package s3 is the destination that stores objects in an S3 bucket, on AWS or
// on a compatible store.
package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kayak/schema"
)

const defaultRegion = "us-east-1"

// Bucket is an outputs.Destination. It is safe for concurrent use.
type Bucket struct {
	name      string
	client    *s3.Client
	transport *http.Transport
	keys      *keySource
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
		keys:      &keySource{provider: cfg.Credentials},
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

// Close drops the idle connections. Calls under way are not disturbed.
func (b *Bucket) Close() { b.transport.CloseIdleConnections() }

func loadConfig(ctx context.Context, c *schema.S3Connection) (aws.Config, error) {
	// This client only fetches credentials, and Close cannot reach its copies.
	client := awshttp.NewBuildableClient().WithTimeout(stallTimeout).
		WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
	options := []func(*config.LoadOptions) error{
		config.WithRegion(c.Region),
		config.WithDefaultRegion(defaultRegion),
		config.WithHTTPClient(client),
		config.WithLogger(logging.Nop{}),
		config.WithDefaultsMode(aws.DefaultsModeLegacy), // "auto" would ask the network
	}
	if c.AccessKeyID.IsSet() || c.SecretAccessKey.IsSet() {
		// A key read from a file often ends in a newline.
		id, secret := strings.TrimSpace(c.AccessKeyID.Reveal()), strings.TrimSpace(c.SecretAccessKey.Reveal())
		if id == "" || secret == "" {
			return aws.Config{}, errors.New("one of access_key_id and secret_access_key is empty; set both, or leave out both")
		}
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, secret, "")))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return cfg, fmt.Errorf("read the AWS settings: %w", err)
	}
	return cfg, nil
}

// checkEndpoint does not quote the endpoint, which could hold a password.
func checkEndpoint(endpoint string, c *schema.S3Connection) error {
	what := "the endpoint"
	if c.Endpoint == "" {
		what = "the endpoint from AWS_ENDPOINT_URL or the AWS config file"
	}
	u, err := url.Parse(endpoint)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return fmt.Errorf("%s is not a URL like https://s3.example.com", what)
	case u.Scheme == "http" && !c.AllowHTTP:
		return fmt.Errorf("%s is plain HTTP; use https, or set allow_http = true", what)
	}
	return nil
}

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
