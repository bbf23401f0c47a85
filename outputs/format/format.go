// Package format turns the rows of a part into the bytes of a file. It knows
// nothing of where they go.
package format

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs/format/chunk"
	"kayak/outputs/format/csv"
	"kayak/outputs/format/parquet"
	"kayak/outputs/format/stream"
)

// A format is what differs from one kind of file to the next.
type format struct {
	extension   string
	contentType string
	encode      encodeFunc
	// ownCompression is set if it compresses inside the file.
	ownCompression bool
	appender       Appender
}

// Appender writes a file of one row or more, a batch at a time.
type Appender struct {
	// Rows returns the bytes for b's rows i to j, exclusive, which begin the file
	// if first is set. They lie in b, or else in *scratch, which it may replace.
	Rows func(scratch *[]byte, b *batch.Batch, i, j int, first bool) []byte
	// Tail ends the file.
	Tail string
	// TakesMessages says that Rows needs no more of a batch than its Messages.
	TakesMessages bool
}

// IsLive reports whether there is an appender whose file is whole after every batch.
func (a Appender) IsLive() bool { return a.Rows != nil && a.Tail == "" }

type encodeFunc func(ctx context.Context, w io.Writer, enc state.Encoding, rows chunk.Part, inferred json.RawMessage) (json.RawMessage, error)

// formats has a line for each name that schema.Encoding accepts.
var formats = map[string]format{
	"ndjson":     {extension: ".ndjson", contentType: "application/x-ndjson", encode: encodeAs(stream.Layout{}), appender: Appender{Rows: passRows}},
	"text":       {extension: ".txt", contentType: "text/plain; charset=utf-8", encode: encodeAs(textLayout), appender: Appender{Rows: passText, TakesMessages: true}},
	"json_array": {extension: ".json", contentType: "application/json", encode: encodeAs(arrayLayout), appender: Appender{Rows: passElements, Tail: arrayTail}},
	"csv":        {extension: ".csv", contentType: "text/csv; charset=utf-8", encode: csv.Encode},
	"parquet":    {extension: ".parquet", contentType: "application/vnd.apache.parquet", encode: parquet.Encode, ownCompression: true},
}

// wrappers are the compressions that go around a whole file.
var wrappers = map[string]struct{ extension, contentType string }{
	"gzip": {".gz", "application/gzip"},
	"zstd": {".zst", "application/zstd"},
}

func isWrapped(enc state.Encoding) bool {
	_, ok := wrappers[enc.Compression]
	return ok && !formats[enc.Format].ownCompression
}

// Encode writes a whole part to w. rows is checked ndjson. inferred is what
// Encode returned for the output's previous part, or nil; column types carry
// over in it. No row's content makes Encode fail.
func Encode(ctx context.Context, w io.Writer, enc state.Encoding, rows chunk.Part, inferred json.RawMessage) (json.RawMessage, error) {
	f, ok := formats[enc.Format]
	if !ok {
		return nil, fmt.Errorf("unknown format %q", enc.Format)
	}
	return f.encode(ctx, w, enc, rows, inferred)
}

// Extension returns the ending of a file's name, such as ".csv.gz".
func Extension(enc state.Encoding) string {
	if isWrapped(enc) {
		return formats[enc.Format].extension + wrappers[enc.Compression].extension
	}
	return formats[enc.Format].extension
}

// ContentType returns the media type of a file's bytes.
func ContentType(enc state.Encoding) string {
	if isWrapped(enc) {
		return wrappers[enc.Compression].contentType
	}
	return formats[enc.Format].contentType
}

// AppenderOf returns the zero Appender unless enc can be written a batch at a time.
func AppenderOf(enc state.Encoding) Appender {
	if isWrapped(enc) {
		return Appender{}
	}
	return formats[enc.Format].appender
}
