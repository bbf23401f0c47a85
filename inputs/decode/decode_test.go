package decode

import (
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"kayak/internal/batch"
	"kayak/internal/testkit"
	"kayak/schema"
)

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	return encoded
}

func encoded(name string) option { return func(s *schema.Decoding) { s.Charset = name } }

func TestNDJSON(t *testing.T) {
	s, both := settings("ndjson"), list(`{"a": "é😀"}`, `{"b":1.10}`)
	check(t, []example{
		{name: "bytes are kept", settings: s, content: "{\"a\": \"é😀\"}\n{\"b\":1.10}", rows: both},
		{name: "BOM, CRLF and blank lines", settings: s, content: "\ufeff\r\n{\"a\": \"é😀\"}\r\n \r\n{\"b\":1.10}\r\n", rows: both},
		{name: "UTF-16", settings: s, content: utf16("\ufeff{\"a\": \"é😀\"}\r\nbad\r\n{\"b\":1.10}"), rows: both, rejects: list("invalid JSON")},
		{name: "bad lines", settings: s, content: "{\"a\":\n\"\xff\"\n{}\n{", rows: list("{}"), rejects: list("ends inside", "UTF-8", "ends inside")},
		{name: "UTF-16 without a mark", settings: s, content: utf16("{\"a\":1}\n"), err: "set encoding"},
		{name: "pretty-printed", settings: s, content: "{\n \"a\": 1\n}\n", err: `format = "json"`},
		{name: "CR alone", settings: s, content: "{\"a\": \"é😀\"}\r{\"b\":1.10}\r", rows: both},
		{name: "Parquet", settings: s, content: "PAR1\x15\x04", err: `format = "parquet"`},
	})
}

func TestText(t *testing.T) {
	check(t, []example{
		{name: "escapes", settings: settings("text"), content: "a \"b\"\t\\\r\n\n é", rows: list(`{"message":"a \"b\"\t\\"}`, `{"message":" é"}`)},
		{name: "not UTF-8", settings: settings("text"), content: "caf\xe9\nok\n", rows: list(`{"message":"ok"}`), rejects: list("set encoding")},
		{name: "a named encoding", settings: settings("text", encoded("windows-1252")), content: "caf\xe9\n\x80\n", rows: list(`{"message":"café"}`, `{"message":"€"}`)},
		{name: "multiline", settings: settings("text", multiline), content: " stray\npanic\n  at a\r\n\n  at b\n\nnext", rows: list(`{"message":" stray"}`, `{"message":"panic\n  at a\n\n  at b"}`, `{"message":"next"}`)},
	})
}

func TestContainer(t *testing.T) {
	s := settings("container")
	check(t, []example{
		{
			name: "CRI", settings: s, content: "2026-12-01T00:00:01Z stdout P a\xc3\n2026-12-01T00:00:02Z stderr F \nnoise\n2026-12-01T00:00:03Z stdout F \xa9 b\n",
			rows:    list(`{"time":"2026-12-01T00:00:02Z","stream":"stderr","message":""}`, `{"time":"2026-12-01T00:00:01Z","stream":"stdout","message":"aé b"}`),
			rejects: list("not a line of a CRI"),
		},
		{
			name: "Docker", settings: s,
			content: `{"log":"a\u003c","stream":"stdout","attrs":{"k":"v"},"time":"1Z"}` + "\n" + `{ "log" : "b\r\n" , "stream":"stdout","time":"2Z"}` + "\n{}\n" + `{"log":1}`,
			rows:    list(`{"time":"1Z","stream":"stdout","attrs":{"k":"v"},"message":"a<b"}`), rejects: list("not a line", "not a line"),
		},
		{name: "a line that is never ended", settings: s, content: "1Z stdout P a\n", rows: list(`{"time":"1Z","stream":"stdout","message":"a"}`)},
	})
}

func TestJSON(t *testing.T) {
	s := settings("json")
	check(t, []example{
		{name: "an array", settings: s, content: "\ufeff[\r\n {\"a\": [1.10, \"x ,]\\\"\"]},\r\n 2 , []\r\n]\r\n", rows: list(`{"a":[1.10,"x ,]\""]}`, "2", "[]")},
		{name: "one row", settings: s, content: "{\n \"a\": {}\n}", rows: list(`{"a":{}}`)},
		{name: "several documents", settings: s, content: "{}{\"a\":1}\n[1]\n[]\n2", rows: list("{}", `{"a":1}`, "1", "2")},
		{name: "a bad element", settings: s, content: `[1 2, {a:1}, 3]`, rows: list("3"), rejects: list("invalid", "invalid")},
		{name: "stray commas", settings: s, content: `[,1,,2,]`, rows: list("1", "2"), rejects: list("comma", "comma", "comma")},
		{name: "cut short", settings: s, content: `[1,{"a"`, rows: list("1"), err: "cut short"},
		{name: "more after the end", settings: s, content: `[1][2]`, rows: list("1"), err: "expected a JSON array"},
		{name: "not JSON", settings: s, content: "a,b\n", err: "set format"},
	})
}

func TestARowPastTheLimitIsOneReject(t *testing.T) {
	long := strings.Repeat("x", batch.MaxRowBytes+batch.Size+1)
	tooLong := list(batch.ErrTooLong.Error())
	check(t, []example{
		{name: "ndjson", settings: settings("ndjson"), content: "1\n\"" + long + "\"\n2\n", rows: list("1", "2"), rejects: tooLong},
		{name: "ndjson at the limit", settings: settings("ndjson"), content: `"` + long[:batch.MaxRowBytes-2] + "\"\r\n", rows: list(`"` + long[:batch.MaxRowBytes-2] + `"`)},
		{name: "ndjson just past it", settings: settings("ndjson"), content: `"` + long[:batch.MaxRowBytes-1] + "\"\n2", rows: list("2"), rejects: tooLong},
		{name: "text", settings: settings("text"), content: long + "\nb", rows: list(`{"message":"b"}`), rejects: tooLong},
		{name: "csv", settings: settings("csv"), content: "a\n1\n" + long + "\n2\n", rows: list(`{"a":"1"}`, `{"a":"2"}`), rejects: tooLong},
		{name: "json", settings: settings("json"), content: `[1,{"a":"` + long + `"},2]`, rows: list("1", "2"), rejects: tooLong},
		{
			name: "container", settings: settings("container"), content: strings.Repeat("1Z stdout P "+long[:16<<10]+"\n", 1100) + "1Z stdout F x\n2Z stdout F b\n",
			rows: list(`{"time":"2Z","stream":"stdout","message":"b"}`), rejects: tooLong,
		},
	})
}

func TestABatchStaysSmallThoughItsRowsGrow(t *testing.T) {
	for format, content := range map[string]string{
		"ndjson":    strings.Repeat("x\n", batch.Size/8),
		"container": strings.Repeat("x\n", batch.Size/8),
		"json":      "[" + strings.Repeat("x,", batch.Size/8-1) + "x]",
		"csv":       strings.Repeat("a", 100) + "\n" + strings.Repeat("1\n", batch.Size/8),
	} {
		var r result
		r.read(t, settings(format), content, Final)
		if n := countLines([]byte(r.rows)) + len(r.rejects); n != batch.Size/8 || r.mostRejects > maxRows || r.mostBytes > 2*batch.Size {
			t.Errorf("%s: %d rows, in batches of up to %d rejects and %d bytes", format, n, r.mostRejects, r.mostBytes)
		}
	}
}

func TestARejectTellsWhereItsRowIs(t *testing.T) {
	for content, offset := range map[string]int64{"\ufeff1\r\n\r\nbad\r\n": 8, utf16("\ufeff1\r\n\r\nbad\r\n"): 12} {
		var r result
		r.read(t, settings("ndjson"), content, Final)
		if want := (batch.Position{Offset: offset, Line: 2}); len(r.rejects) != 1 || r.rejects[0].At != want || string(r.rejects[0].Bytes) != "bad" {
			t.Errorf("the rejects are %+v, want one at %+v", r.rejects, want)
		}
	}
}

func TestTheRestOfALineThatWasTakenIsNoRow(t *testing.T) {
	var r result
	r.read(t, settings("text"), "hal", Paused)
	r.read(t, settings("text"), "half\nnext\n", Open)
	example{rows: list(`{"message":"hal"}`, `{"message":"next"}`), rejects: list("the rest of a line")}.compare(t, r)
}

func TestDecompressGoesByTheContent(t *testing.T) {
	const text = "(a line)\n" // which starts as zstd does
	var plain, gz, zst bytes.Buffer
	z, err := zstd.NewWriter(&zst)
	testkit.Must(t, err)
	plain.WriteString(text)
	for _, w := range []io.WriteCloser{gzip.NewWriter(&gz), z} {
		_, err := io.WriteString(w, text)
		testkit.Must(t, err)
		testkit.Must(t, w.Close())
	}
	for _, source := range []*bytes.Buffer{&plain, &gz, &zst} {
		r, err := Decompress(source)
		testkit.Must(t, err)
		if got, err := io.ReadAll(r); err != nil || string(got) != text {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

// FuzzNext holds that every format gives only sound rows, and the same ones
// wherever a restart falls.
func FuzzNext(f *testing.F) {
	all := []schema.Decoding{
		settings("ndjson"), settings("text"), settings("text", multiline), settings("json"),
		settings("csv"), settings("csv", named("a", "string", "b", "json"), headless), settings("container", multiline),
	}
	for i, content := range []string{
		"{}\n[1]\r\n", "a\n\nb", "a\n b\nc", `[{"a":"\""},1]`, "a,b\n\"1\n\",2\n", "1,\"[2]\"\n",
		"1Z stdout P a\n" + `{"log":"b\n","stream":"stdout","time":"1"}`,
	} {
		f.Add(uint(i), content, uint(5))
	}
	f.Fuzz(func(t *testing.T, format uint, content string, cut uint) {
		s := all[format%uint(len(all))]
		var whole, resumed result
		whole.read(t, s, content, Final)
		for row := range strings.Lines(whole.rows) {
			if !json.Valid([]byte(row)) || !utf8.ValidString(row) {
				t.Fatalf("the row %q is not sound", row)
			}
		}
		resumed.read(t, s, content[:cut%uint(len(content)+1)], Open)
		resumed.read(t, s, content, Final)
		// Whether a file suits the settings is judged by as much of it as there is.
		isJudgedAlike := whole.err == nil && resumed.err == nil && whole.at.EndsInCR == resumed.at.EndsInCR && whole.at.Delimiter == resumed.at.Delimiter
		if isJudgedAlike && whole.rows != resumed.rows {
			t.Fatalf("the rows are %q, and after a restart %q", whole.rows, resumed.rows)
		}
	})
}

func TestJoinedTextThatWaitsLandsThoughTheSettingsNoLongerJoin(t *testing.T) {
	for name, x := range map[string]struct {
		before        schema.Decoding
		content, want string
	}{
		"multiline": {settings("text", multiline), "a\n b\n", `{"message":"a\n b"}`},
		"container": {settings("container"), "2027-01-01T00:00:00Z stdout P a\n", `{"time":"2027-01-01T00:00:00Z","stream":"stdout","message":"a"}`},
	} {
		var r result
		r.read(t, x.before, x.content, Open)
		r.read(t, settings("text"), x.content+"c\n", Open)
		if want := x.want + "\n" + `{"message":"c"}` + "\n"; r.rows != want || r.at.HasPending() {
			t.Errorf("%s: the rows are\n%s\nwant\n%s", name, r.rows, want)
		}
	}
}
