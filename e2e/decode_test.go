package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"kayak/internal/testkit"
)

// asRows reads parts that hold numbered rows, in any format and with readers
// that are not kayak's, and returns them as ndjson in the order of their names.
func asRows(t *testing.T, parts files) string {
	t.Helper()
	var out strings.Builder
	for _, name := range parts.names() {
		found := readPart(t, name, parts[name])
		if found == "" {
			t.Errorf("the part %s is empty", name)
		}
		out.WriteString(found)
	}
	return out.String()
}

func readPart(t *testing.T, name string, data []byte) string {
	t.Helper()
	const layout = `{"n":%v,"text":"%s"}` + "\n"
	var out strings.Builder
	switch ending := path.Ext(name); ending {
	case ".gz":
		r, err := gzip.NewReader(bytes.NewReader(data))
		testkit.Must(t, err)
		data, err = io.ReadAll(r)
		testkit.Must(t, err)
		return readPart(t, strings.TrimSuffix(name, ending), data)
	case ".zst":
		data, err := zstd.DecodeTo(nil, data)
		testkit.Must(t, err)
		return readPart(t, strings.TrimSuffix(name, ending), data)
	case ".json":
		return unwrap(t, files{name: data}).joined()
	case ".csv":
		records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
		testkit.Must(t, err)
		for _, r := range records[1:] {
			fmt.Fprintf(&out, layout, r[0], r[1])
		}
	case ".parquet":
		records, err := parquet.Read[struct {
			N    int64  `parquet:"n,optional"`
			Text string `parquet:"text,optional"`
		}](bytes.NewReader(data), int64(len(data)))
		testkit.Must(t, err)
		for _, r := range records {
			fmt.Fprintf(&out, layout, r.N, r.Text)
		}
	default:
		return string(data)
	}
	return out.String()
}
