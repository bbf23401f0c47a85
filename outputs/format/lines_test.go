package format_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/outputs/format"
)

func TestLineFormats(t *testing.T) {
	for _, c := range []struct{ format, rows, want string }{
		{"ndjson", "{ \"a\": 1.0 }\n2\n", "{ \"a\": 1.0 }\n2\n"},
		{"json_array", "{\"a\":1}\n2\n", "[\n{\"a\":1},\n2\n]\n"},
		{"json_array", "", "[\n]\n"},
		{"text", `{ "message" : "a\tb\u00e9\ud83d\ude00" }` + "\n", "a\tbé😀\n"},
		{"text", `{"message":"a","b":1}` + "\n{}\n", `{"message":"a","b":1}` + "\n{}\n"},
	} {
		var out bytes.Buffer
		_, err := format.Encode(t.Context(), &out, state.Encoding{Format: c.format}, io.NewSectionReader(strings.NewReader(c.rows), 0, int64(len(c.rows))), nil)
		testkit.Must(t, err)
		if out.String() != c.want {
			t.Errorf("%s of %q = %q, want %q", c.format, c.rows, &out, c.want)
		}
	}
}
