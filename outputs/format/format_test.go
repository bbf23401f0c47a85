package format_test

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
	"kayak/outputs/format"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestFormatsWithoutColumns(t *testing.T) {
	long := `"` + strings.Repeat("x", 2<<20) + `"` // spans several chunks
	for _, c := range []struct{ format, rows, want string }{
		{"ndjson", "", ""},
		{"ndjson", "{ \"a\": 1.0 }\n2\n", "{ \"a\": 1.0 }\n2\n"},
		{"json_array", "", "[\n]\n"},
		{"json_array", ndjson(`{"a":1}`, "2"), "[\n{\"a\":1},\n2\n]\n"},
		{"json_array", ndjson("1", long, long), "[\n1,\n" + long + ",\n" + long + "\n]\n"},
		{"text", "", ""},
		{"text", ndjson(`{ "message" : "a\tb\u00e9\ud83d\ude00" }`, `{"message":""}`), "a\tbé😀\n\n"},
		{"text", ndjson(`{"message":"ok\nforged"}`), ndjson(`{"message":"ok\nforged"}`)},
		{"text", ndjson(`{"message":"a","b":1}`, `{"message":1}`, `{}`, `"x"`), ndjson(`{"message":"a","b":1}`, `{"message":1}`, `{}`, `"x"`)},
	} {
		enc := state.Encoding{Format: c.format, Compression: "none"}
		sameText(t, c.want, encode(t, enc, c.rows))
		b, appender := &batch.Batch{Data: []byte(c.rows)}, format.AppenderOf(enc)
		batch.DecodeNDJSON(b)
		for cut := 1; cut <= len(b.Rows); cut++ {
			head := string(appender.Rows(new([]byte), b, 0, cut, true))
			sameText(t, c.want, head+string(appender.Rows(new([]byte), b, cut, len(b.Rows), false))+appender.Tail)
		}
	}
}

func TestWhatEachEncodingIsCalledAndWhetherItIsLive(t *testing.T) {
	for _, c := range []struct {
		format, compression, extension, contentType string
		live                                        bool
	}{
		{"ndjson", "none", ".ndjson", "application/x-ndjson", true},
		{"ndjson", "gzip", ".ndjson.gz", "application/gzip", false},
		{"text", "none", ".txt", "text/plain; charset=utf-8", true},
		{"json_array", "none", ".json", "application/json", false},
		{"csv", "none", ".csv", "text/csv; charset=utf-8", false},
		{"csv", "zstd", ".csv.zst", "application/zstd", false},
		{"parquet", "gzip", ".parquet", "application/vnd.apache.parquet", false},
	} {
		enc := state.Encoding{Format: c.format, Compression: c.compression}
		sameText(t, c.extension, format.Extension(enc))
		sameText(t, c.contentType, format.ContentType(enc))
		if ok := format.AppenderOf(enc).IsLive(); ok != c.live {
			t.Errorf("%s is live: %t", nameOf(enc), ok)
		}
	}
}

func TestGzipIsOneMember(t *testing.T) {
	for _, rows := range []string{"", generate(t, rowgen.Nested, 6000)} {
		in := bufio.NewReader(strings.NewReader(encode(t, state.Encoding{Format: "ndjson", Compression: "gzip"}, rows)))
		member, err := gzip.NewReader(in)
		testkit.Must(t, err)
		member.Multistream(false)
		got, err := io.ReadAll(member)
		testkit.Must(t, err)
		if string(got) != rows || in.Buffered() > 0 {
			t.Errorf("the first member has %d of %d bytes, and %d follow it", len(got), len(rows), in.Buffered())
		}
	}
}

var errFull = errors.New("the disk is full")

// fullDisk takes this many bytes.
type fullDisk int

func (room *fullDisk) Write(p []byte) (int, error) {
	if *room -= fullDisk(len(p)); *room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestEncodeStopsWhenItCannotGoOn(t *testing.T) {
	rows := generate(t, rowgen.Nested, 8000)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, enc := range everyEncoding() {
		size := len(encode(t, enc, rows))
		for _, room := range []fullDisk{0, fullDisk(size / 2), fullDisk(size - 1)} {
			if _, err := format.Encode(t.Context(), &room, enc, section(rows), nil); !errors.Is(err, errFull) {
				t.Errorf("%s to a full disk: %v", nameOf(enc), err)
			}
		}
		if _, err := format.Encode(cancelled, io.Discard, enc, section(rows), nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%s when cancelled: %v", nameOf(enc), err)
		}
		for _, cut := range []*io.SectionReader{section("{}\n{"), io.NewSectionReader(strings.NewReader("{}\n"), 0, 6)} {
			if _, err := format.Encode(t.Context(), io.Discard, enc, cut, nil); err == nil {
				t.Errorf("%s took a part that was cut short", nameOf(enc))
			}
		}
	}
}

func TestADamagedPartIsAnErrorAndNoPanic(t *testing.T) {
	for _, enc := range []state.Encoding{asCSV, asParquet, {Format: "text"}} {
		if _, err := format.Encode(t.Context(), io.Discard, enc, section("{\"message\":\"\x00\x00\x00\n"), nil); err == nil {
			t.Errorf("%s took it", enc.Format)
		}
	}
}
