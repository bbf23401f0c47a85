package s3

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"kayak/internal/secret"
	"kayak/outputs"
)

// keySource provides credentials, and keeps them out of errors.
type keySource struct {
	provider aws.CredentialsProvider
	hasRole  bool
	last     atomic.Pointer[aws.Credentials]
}

// Retrieve never quotes the provider's error, which can hold all that a
// credential process printed.
func (s *keySource) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := s.provider.Retrieve(ctx)
	if err == nil {
		s.last.Store(&keys)
		return keys, nil
	}
	// The instance's role ends the default chain, so it fails when there is nothing else.
	if strings.Contains(err.Error(), "no EC2 IMDS role found") {
		return keys, &failure{text: "no credentials found; set access_key_id and secret_access_key, or set up the AWS default credential chain"}
	}
	if _, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return keys, &failure{outputs.ErrUnreachable, "the service that issues the AWS credentials does not answer"}
	}
	text, advice := "the AWS default credential chain failed", "check the profile, role or login that it uses"
	if s.hasRole {
		text, advice = "assuming the role failed", "check role_arn, external_id, and that the role trusts the key"
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		text += " with " + refusal.ErrorCode()
	}
	return keys, &failure{text: text + "; " + advice}
}

// hide takes the credentials in use out of a store's text.
func (s *keySource) hide(text string) string {
	if keys := s.last.Load(); keys != nil {
		for _, word := range []string{keys.SessionToken, keys.SecretAccessKey, keys.AccessKeyID} {
			if word != "" {
				text = strings.ReplaceAll(text, word, secret.Hidden)
			}
		}
	}
	return text
}
