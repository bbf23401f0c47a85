package s3test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kayak/internal/testkit"
)

const region = "us-east-1"

func (s *Server) credentials() aws.Credentials {
	key := s.Key(Full)
	return aws.Credentials{AccessKeyID: key.ID, SecretAccessKey: key.Secret}
}

// Client has the full key and goes straight to the store, so that faults do
// not touch its requests and Requests does not count them.
func (s *Server) Client() *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &s.DirectURL,
		UsePathStyle: true,
		Region:       region,
		Credentials:  credentials.StaticCredentialsProvider{Value: s.credentials()},
		HTTPClient:   &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	})
}

// Put stores an object as another writer would.
func (s *Server) Put(t testing.TB, key string, content []byte) {
	t.Helper()
	_, err := s.Client().PutObject(context.WithoutCancel(t.Context()), &s3.PutObjectInput{
		Bucket: aws.String(Bucket), Key: &key, Body: bytes.NewReader(content),
	})
	testkit.Must(t, err)
}

// Objects returns the content of each object whose key starts with prefix, by its whole key.
func (s *Server) Objects(t testing.TB, prefix string) map[string][]byte {
	t.Helper()
	ctx, client := context.WithoutCancel(t.Context()), s.Client()
	objects := map[string][]byte{}
	pages := s3.NewListObjectsV2Paginator(client, &s3.ListObjectsV2Input{Bucket: aws.String(Bucket), Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		testkit.Must(t, err)
		for _, o := range page.Contents {
			out, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: aws.String(Bucket), Key: o.Key})
			testkit.Must(t, err)
			objects[*o.Key], err = io.ReadAll(out.Body)
			out.Body.Close()
			testkit.Must(t, err)
		}
	}
	return objects
}
