package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"kayak/internal/batch"
)

// format is that of an output, in kayak's words. The zero value is plain ndjson.
type format struct{ name, compression string }

func (f format) settings() string {
	settings := fmt.Sprintf("format = %q", cmp.Or(f.name, "ndjson"))
	if f.compression != "" {
		settings += fmt.Sprintf("\ncompression = %q", f.compression)
	}
	return settings
}

// file is one that a reader of an output sees.
type file struct {
	path string
	fs.FileInfo
}

// files returns those under a directory of the trial, as far as it exists.
func (t *trial) files(dir string) []file { return filesAt(t.path(dir)) }

func filesAt(root string) (found []file) {
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && !strings.HasPrefix(info.Name(), ".") {
			found = append(found, file{path, info})
		}
		return nil // a file that cannot be seen shows as missing rows
	})
	return found
}

func (t *trial) bytesIn(dir string) (size int64) {
	for _, f := range t.files(dir) {
		size += f.Size()
	}
	return size
}

// check fails unless "out" holds from least to most rows. It returns their size.
func (t *trial) check(as format, least, most int) (size int64, err error) {
	rows := 0
	for _, f := range t.files("out") {
		n, err := as.count(f)
		if err != nil {
			return 0, fmt.Errorf("read %s: %w", f.Name(), err)
		}
		rows, size = rows+n, size+f.Size()
	}
	if rows < least || rows > most {
		return 0, fmt.Errorf("the output has %d rows, want %d", rows, min(max(rows, least), most))
	}
	return size, nil
}

// count shares no code with kayak's encoders.
func (f format) count(in file) (int, error) {
	opened, err := os.Open(in.path)
	if err != nil {
		return 0, err
	}
	defer opened.Close()
	var r io.Reader = bufio.NewReaderSize(opened, mib)
	switch {
	case f.name == "parquet":
		return countParquet(opened, in.Size())
	case f.compression == "gzip":
		r, err = gzip.NewReader(r)
	case f.compression == "zstd":
		r, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}
	switch {
	case err != nil:
		return 0, err
	case f.name == "csv":
		return countCSV(r)
	case f.name == "json_array":
		return countArray(r)
	}
	return countLines(r, "")
}

func countParquet(r io.ReaderAt, size int64) (int, error) {
	file, err := parquet.OpenFile(r, size)
	if err != nil {
		return 0, err
	}
	return int(file.NumRows()), nil
}

// countLines counts those that contain text.
func countLines(r io.Reader, text string) (rows int, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, mib), batch.MaxRowBytes)
	for wanted := []byte(text); lines.Scan(); {
		if bytes.Contains(lines.Bytes(), wanted) {
			rows++
		}
	}
	return rows, lines.Err()
}

// countCSV leaves out the header.
func countCSV(r io.Reader) (int, error) {
	records := csv.NewReader(r)
	records.ReuseRecord = true
	for rows := -1; ; rows++ {
		if _, err := records.Read(); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return 0, err
		}
	}
}

func countArray(r io.Reader) (rows int, err error) {
	values := json.NewDecoder(r)
	if open, err := values.Token(); open != json.Delim('[') {
		return 0, cmp.Or(err, errors.New("not an array"))
	}
	for row := new(json.RawMessage); values.More(); rows++ {
		if err := values.Decode(row); err != nil {
			return 0, err
		}
	}
	_, err = values.Token()
	return rows, err
}
