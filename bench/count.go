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

// outputs returns the files that a reader of "out" sees.
func (t *trial) outputs() (paths []string, err error) {
	err = filepath.WalkDir(t.path("out"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && !strings.HasPrefix(d.Name(), ".") {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}

// check fails unless the outputs hold from least to most rows. It returns their size.
func (t *trial) check(f format, least, most int) (size int64, err error) {
	paths, err := t.outputs()
	if err != nil {
		return 0, err
	}
	rows := 0
	for _, path := range paths {
		n, length, err := f.countFile(path)
		if err != nil {
			return 0, fmt.Errorf("read %s: %w", filepath.Base(path), err)
		}
		rows, size = rows+n, size+length
	}
	if rows < least || rows > most {
		return 0, fmt.Errorf("the output has %d rows, want %d", rows, min(max(rows, least), most))
	}
	return size, nil
}

// countFile shares no code with kayak's encoders.
func (f format) countFile(path string) (rows int, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, 0, err
	}
	var r io.Reader = bufio.NewReaderSize(file, mib)
	switch {
	case f.name == "parquet":
		rows, err = countParquet(file, info.Size())
		return rows, info.Size(), err
	case f.compression == "gzip":
		r, err = gzip.NewReader(r)
	case f.compression == "zstd":
		r, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	}
	if err != nil {
		return 0, 0, err
	}
	switch f.name {
	case "csv":
		rows, err = countCSV(r)
	case "json_array":
		rows, err = countArray(r)
	default:
		rows, err = countLines(r, "")
	}
	return rows, info.Size(), err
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
