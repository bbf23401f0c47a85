package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	storeKey, storeSecret = "bench", "bench-secret"
	bucket, region        = "events", "us-east-1"
	// objectBytes is Fluent Bit's default size of an object.
	objectBytes = 100_000_000
)

// upload is the job of landing a file in a MinIO on loopback.
func upload(name string, from input, lead float64) job {
	way := func(p program, lead float64, run func(t *trial, endpoint string) (*process, error)) entrant {
		return entrant{program: p, needs: []program{minIO}, lead: lead, run: func(t *trial) (sample, error) {
			return conversion{from: from}.measure(t, func(t *trial) (*process, error) { return t.withStore(run) })
		}}
	}
	return job{name: name, unit: megabytesPerSecond, entrants: []entrant{way(kayak, 0, kayakToS3), way(fluentBit, lead, fluentToS3)}}
}

// toBucket declares a pipeline from "in" to a store.
func toBucket(endpoint, trigger string) string {
	return block(`connection "s3" "lake"`, fmt.Sprintf("bucket = %q\nendpoint = %q\nallow_http = true", bucket, endpoint)) +
		block(`pipeline "rows"`, fromFile("in"), block(`output "s3" "lake"`, "connection = connection.s3.lake", block("rotate", trigger)))
}

func kayakToS3(t *trial, endpoint string) (*process, error) {
	if err := t.declare(toBucket(endpoint, fmt.Sprint("max_bytes = ", objectBytes))); err != nil {
		return nil, err
	}
	return t.finish(kayak, kayakArgs("apply", "--once")...)
}

func fluentToS3(t *trial, endpoint string) (*process, error) {
	// Without use_put_object, it exits with some of its uploads unfinished.
	const output = "[OUTPUT]\nname s3\nmatch *\nstore_dir buffer\njson_date_key false\nuse_put_object on\n"
	place := fmt.Sprintf("bucket %s\nregion %s\nendpoint %s\ntotal_file_size %d\n", bucket, region, endpoint, objectBytes)
	return t.finishFluentBit("store/"+bucket, tailJSON, output, place)
}

// withStore serves an empty bucket to run, and then copies its objects to "out".
func (t *trial) withStore(run func(t *trial, endpoint string) (*process, error)) (*process, error) {
	if err := os.MkdirAll(t.path("store/"+bucket), 0o755); err != nil {
		return nil, err
	}
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	store, err := t.start(minIO, "server", "--quiet", "--address", address, "store")
	if err != nil {
		return nil, err
	}
	endpoint := "http://" + address
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: region, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(storeKey, storeSecret, ""),
		HTTPClient:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},

		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	})
	list := func() (*s3.ListObjectsV2Output, error) {
		return client.ListObjectsV2(t.ctx, &s3.ListObjectsV2Input{Bucket: aws.String(bucket)})
	}
	if err := store.await("the bucket", 20*time.Millisecond, func() bool { _, err := list(); return err == nil }); err != nil {
		return nil, err
	}

	p, err := run(t, endpoint)
	if err != nil {
		return nil, err
	}
	objects, err := list()
	if err != nil {
		return nil, err
	}
	for i, o := range objects.Contents {
		if err := download(t.ctx, client, o.Key, t.path(fmt.Sprint("out/", i))); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func download(ctx context.Context, client *s3.Client, key *string, path string) error {
	object, err := client.GetObject(ctx, &s3.GetObjectInput{Bucket: aws.String(bucket), Key: key})
	if err != nil {
		return err
	}
	defer object.Body.Close()
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, object.Body)
	return errors.Join(err, f.Close())
}
