package s3

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"

	"kayak/outputs"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const noAnswer = "the store did not answer in time; check endpoint and the network"

// errNotS3 is for the likes of a web server, which says yes to anything.
var errNotS3 = &failure{outputs.ErrUnverified, "the answer is not that of an S3 store; check endpoint"}

// failure is an error as users see it.
type failure struct {
	kind error // outputs.ErrUnverified, outputs.ErrUnreachable, or nil for a refusal
	text string
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.kind }

// answer is what a store replied. It is zero if there was no reply.
type answer struct {
	status        int
	code, message string
	region        string // of the bucket, if the store told
}

func answerIn(err error) (a answer) {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil && e.Response.Response != nil {
		a.status, a.region = e.Response.StatusCode, e.Response.Header.Get("X-Amz-Bucket-Region")
	}
	if e, ok := errors.AsType[smithy.APIError](err); ok {
		a.code, a.message = e.ErrorCode(), e.ErrorMessage()
	} else if a.status >= http.StatusMultipleChoices { // a proxy's page, say
		a.code = strings.ReplaceAll(http.StatusText(a.status), " ", "")
	}
	return a
}

// explain turns the SDK's error into a cause and a way out. The request needed
// the permission, such as s3:PutObject.
func (b *Bucket) explain(ctx context.Context, err error, permission string) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return &failure{errors.Join(outputs.ErrUnreachable, ctx.Err()), noAnswer}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	a := answerIn(err)
	if a.code == "" {
		return b.explainSilence(err, a)
	}
	if reason := b.refusal(a, permission); reason != "" {
		return &failure{text: fmt.Sprintf("%s (%s)", reason, b.quote(a.code))}
	}
	said := b.quote(fmt.Sprintf("%d %s", a.status, a.code))
	switch a.status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return &failure{outputs.ErrUnreachable, "the store is down or overloaded: it answered " + said}
	}
	if a.message != "" && a.message != http.StatusText(a.status) {
		said += ": " + b.quote(a.message)
	}
	return &failure{outputs.ErrUnverified, "the store answered " + said}
}

// refusal words an answer that will stand until somebody acts, or returns "".
func (b *Bucket) refusal(a answer, permission string) string {
	switch a.code {
	case "NoSuchBucket":
		return fmt.Sprintf("the bucket %q does not exist; create it, or check bucket and endpoint", b.name)
	case "InvalidBucketName":
		return fmt.Sprintf("%q is not a valid name for a bucket; check bucket", b.name)
	case "InvalidAccessKeyId":
		return "the store does not know the access key; check access_key_id and endpoint"
	case "SignatureDoesNotMatch":
		return "the secret does not match the access key; check secret_access_key"
	case "ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired":
		return "the credentials have expired or are not valid; renew them"
	case "InvalidStorageClass":
		return fmt.Sprintf("the store does not have the class %s; check storage_class", b.storage.Class)
	case "RequestTimeTooSkewed":
		return "this machine's clock is too far from the store's; set it right"
	case "PermanentRedirect", "MovedPermanently", "TemporaryRedirect", "AuthorizationHeaderMalformed", "InvalidRegion", "IllegalLocationConstraintException":
		used := b.client.Options().Region
		if a.region != "" && a.region != used {
			return fmt.Sprintf("the bucket is not in %s; set region = %q", used, b.quote(a.region))
		}
		return fmt.Sprintf("the bucket is not in %s at this endpoint; check region and endpoint", used)
	}
	if a.status == http.StatusForbidden || a.status == http.StatusUnauthorized {
		return fmt.Sprintf("access is denied; allow the key %s on this prefix of the bucket %q", permission, b.name)
	}
	return ""
}

// explainSilence words an error that holds no S3 answer.
func (b *Bucket) explainSilence(err error, a answer) error {
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &failure{text: fmt.Sprintf("the store's certificate is not trusted; check endpoint, or name its authority in tls_ca (%v)", e.Err)}
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return &failure{text: "the store does not speak TLS; check endpoint, or use http:// with allow_http = true"}
	}
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		return &failure{outputs.ErrUnreachable, fmt.Sprintf("cannot find the host %s: %s; check endpoint and region", e.Name, e.Err)}
	}
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return &failure{outputs.ErrUnreachable, noAnswer}
	}
	_, sent := errors.AsType[*smithyhttp.RequestSendError](err)
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return &failure{outputs.ErrUnreachable, "the connection was refused; check endpoint, and that the store is running"}
	case broke(err):
		return &failure{outputs.ErrUnreachable, "the connection to the store broke before it answered"}
	case sent:
		return &failure{outputs.ErrUnreachable, "cannot reach the store: " + b.quote(innermost(err).Error())}
	case a.status != 0:
		return errNotS3
	}
	return &failure{text: "cannot make the request: " + b.quote(innermost(err).Error())}
}

// broke reports whether a connection was cut in mid-request.
func broke(err error) bool {
	cuts := []error{io.EOF, io.ErrUnexpectedEOF, net.ErrClosed, syscall.ECONNRESET, syscall.EPIPE}
	return slices.ContainsFunc(cuts, func(cut error) bool { return errors.Is(err, cut) })
}

// quote makes others' text fit for one short line of ours.
func (b *Bucket) quote(text string) string {
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(b.keys.hide(text)), " "))
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
