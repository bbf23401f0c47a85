package s3

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"kayak/schema"
)

const defaultRegion = "us-east-1"

// loadConfig lays what c declares over the AWS settings.
func loadConfig(ctx context.Context, c *schema.S3Connection) (aws.Config, error) {
	// This client only fetches credentials, and Close cannot reach its copies.
	client := awshttp.NewBuildableClient().WithTimeout(stallTimeout).
		WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
	options := []func(*config.LoadOptions) error{
		config.WithRegion(c.Region),
		config.WithDefaultRegion(defaultRegion),
		config.WithSharedConfigProfile(c.Profile),
		config.WithHTTPClient(client),
		config.WithLogger(logging.Nop{}),
		config.WithDefaultsMode(aws.DefaultsModeLegacy), // "auto" would ask the network
	}
	if c.TLSCA.IsSet() {
		options = append(options, config.WithCustomCABundle(strings.NewReader(c.TLSCA.Reveal())))
	}
	if c.AccessKeyID.IsSet() || c.SecretAccessKey.IsSet() {
		// A key read from a file often ends in a newline.
		id, secret := strings.TrimSpace(c.AccessKeyID.Reveal()), strings.TrimSpace(c.SecretAccessKey.Reveal())
		if id == "" || secret == "" {
			return aws.Config{}, errors.New("one of access_key_id and secret_access_key is empty; set both, or leave out both")
		}
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, secret, c.SessionToken.Reveal())))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if _, ok := errors.AsType[config.SharedConfigProfileNotExistError](err); ok && c.Profile != "" {
		return cfg, fmt.Errorf("the AWS config and credentials files have no profile %q; check profile, and the user that kayak runs as", c.Profile)
	} else if err != nil {
		return cfg, fmt.Errorf("read the AWS settings: %w", err)
	}
	if c.RoleARN != "" {
		cfg.Credentials = assumeRole(cfg, c)
	}
	return cfg, nil
}

// assumeRole returns credentials of c's role, which renew themselves.
func assumeRole(cfg aws.Config, c *schema.S3Connection) aws.CredentialsProvider {
	client := sts.NewFromConfig(cfg, func(o *sts.Options) {
		o.Retryer, o.RetryMaxAttempts = retryer(3), 0
		// Stores other than AWS issue roles themselves, and their keys must not go to AWS.
		if u, err := url.Parse(c.Endpoint); err == nil && o.BaseEndpoint == nil && u.Host != "" && !strings.Contains(u.Hostname(), ".amazonaws.com") {
			o.BaseEndpoint = &c.Endpoint
		}
	})
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, c.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = "kayak"
		if c.ExternalID.IsSet() {
			o.ExternalID = aws.String(c.ExternalID.Reveal())
		}
	}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = stallTimeout })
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
