package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/batch"
	"kayak/internal/testkit"
)

type result struct {
	rows    []string
	rejects []batch.Reject
	err     error
}

// readAll reads a file as the file input does, after the first skip records.
func readAll(data []byte, skip int64) (res result) {
	r, err := Open(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		err = r.Skip(skip)
	}
	for line := skip; err == nil; {
		b := batch.New("test")
		b.Start.Line = line
		var n int
		n, err = r.Read(b)
		line += int64(n)
		for i := range b.Rows {
			res.rows = append(res.rows, strings.TrimSuffix(string(b.Slice(i, i+1)), "\n"))
		}
		res.rejects = append(res.rejects, b.Rejects...)
		b.Release()
	}
	if !errors.Is(err, io.EOF) {
		res.err = err
	}
	return res
}

func wantRows(t testing.TB, data []byte, want ...string) []batch.Reject {
	t.Helper()
	got := readAll(data, 0)
	testkit.Must(t, got.err)
	if diff := cmp.Diff(want, got.rows); diff != "" {
		t.Errorf("rows (-want +got):\n%.2000s", diff)
	}
	return got.rejects
}

// write makes a file with parquet-go.
func write[T any](t testing.TB, records []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	testkit.Must(t, parquet.Write(&file, records, options...))
	return file.Bytes()
}

// editFooter returns data with its footer changed.
func editFooter(t testing.TB, data []byte, edit func(*format.FileMetaData)) []byte {
	t.Helper()
	start := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	var meta format.FileMetaData
	testkit.Must(t, thrift.Unmarshal(new(thrift.CompactProtocol), data[start:len(data)-8], &meta))
	edit(&meta)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	testkit.Must(t, err)
	return withFooter(data[:start], footer)
}

func withFooter(pages, footer []byte) []byte {
	data := append(bytes.Clone(pages), footer...)
	return append(binary.LittleEndian.AppendUint32(data, uint32(len(footer))), magic...)
}
