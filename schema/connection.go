package schema

import (
	"strings"

	"kayak/internal/secret"
)

// Connection is a Store or a *KafkaConnection.
type Connection interface {
	Header() *Block
	isConnection()
}

// Store is a connection that outputs write to: a *FileConnection or a Bucket.
type Store interface {
	Connection
	isStore()
}

// Bucket is a Store across a network.
type Bucket interface {
	Store
	// URL is how people write the bucket, with no slash at its end.
	URL() string
	// Identity is the same for connections that are known to reach one bucket.
	Identity() string
}

// FileConnection is a directory that outputs may write under.
type FileConnection struct {
	Block
	Root string `hcl:"root,required" help:"Directory that outputs write under. It must lie inside --data-dir."`
}

// S3Connection is a bucket and the key to it.
type S3Connection struct {
	Block
	Bucket          string       `hcl:"bucket,required" sensitive:"allowed" help:"Name of the bucket. It must exist."`
	Region          string       `hcl:"region" sensitive:"allowed" help:"Region of the bucket. Left out, it comes from the AWS settings, or is us-east-1."`
	Endpoint        string       `hcl:"endpoint" sensitive:"allowed" help:"URL of an S3-compatible store. Leave it out for AWS."`
	AllowHTTP       bool         `hcl:"allow_http" default:"false" help:"Accept an endpoint without TLS."`
	AccessKeyID     secret.Value `hcl:"access_key_id" help:"Access key. Leave out both keys for the AWS default credential chain."`
	SecretAccessKey secret.Value `hcl:"secret_access_key" help:"Secret of the access key."`
	SessionToken    secret.Value `hcl:"session_token" help:"Token of a temporary access key."`
	Profile         string       `hcl:"profile" help:"Profile in the AWS config and credentials files."`
	RoleARN         string       `hcl:"role_arn" sensitive:"allowed" help:"A role to assume with those credentials."`
	ExternalID      secret.Value `hcl:"external_id" help:"The external id that the role asks for."`
	TLSCA           secret.Value `hcl:"tls_ca" help:"Certificate authorities in PEM, usually file(\"...\"). Left out, they are the system's."`
}

// URL implements Bucket.
func (c *S3Connection) URL() string { return "s3://" + c.Bucket }

// Identity implements Bucket.
func (c *S3Connection) Identity() string {
	if !c.Known("endpoint") || !c.Known("bucket") {
		return c.Address() // whatever the bucket is, one connection has only one
	}
	return strings.TrimRight(c.Endpoint, "/") + "/" + c.Bucket
}

func (*FileConnection) isConnection() {}
func (*S3Connection) isConnection()   {}
func (*FileConnection) isStore()      {}
func (*S3Connection) isStore()        {}
