package program

import (
	"encoding/base64"
	"encoding/json"
	"time"
	"unicode/utf8"

	"kayak/internal/batch"
)

// source is what expressions see under that name.
type source struct {
	Path       string            `json:"path"`
	ReceivedAt string            `json:"received_at"`
	Headers    map[string]string `json:"headers"`
	Topic      *string           `json:"topic"`
	Partition  *int32            `json:"partition"`
	Offset     *int64            `json:"offset"`
	Key        *string           `json:"key"`
}

func describeSource(b *batch.Batch) []byte {
	s := source{Path: b.Source}
	if b.Request != nil {
		s.Path, s.Headers = b.Request.Path(), b.Request.Headers()
	}
	return s.encode(time.Now())
}

// describeRecord uses nothing but the record, so that every replica makes the
// same row of it. A key that is no text is given in base64, to stay whole.
func describeRecord(path string, r batch.Record) []byte {
	s := source{Path: path, Topic: &r.Topic, Partition: &r.Partition, Offset: &r.Offset}
	if !utf8.Valid(r.Key) {
		s.Key = new("base64:" + base64.StdEncoding.EncodeToString(r.Key))
	} else if r.Key != nil {
		s.Key = new(string(r.Key))
	}
	return s.encode(r.Time)
}

func (s source) encode(received time.Time) []byte {
	// All six digits make times sort as text, and a timestamp column holds no more.
	s.ReceivedAt = received.UTC().Format("2006-01-02T15:04:05.000000Z")
	data, _ := json.Marshal(s) // strings and integers cannot fail
	return data
}
