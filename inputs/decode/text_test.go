package decode

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kayak/internal/batch"
)

func TestMessagesAreThoseOfTheRowsOrAbsent(t *testing.T) {
	decoded := func(text string) *batch.Batch {
		b := &batch.Batch{Data: []byte(text)}
		decodeText(b)
		return b
	}
	if b := decoded("a \"b\"\nc\n"); b.Messages == nil {
		t.Error("plain lines are not kept")
	}
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SampledFrom([]string{"a\n", "b", "\n", "\r", " ", `"`, `\`, "é", "\xff"})
		b := decoded(strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), ""))
		want := ""
		for i := range b.Rows {
			var row struct{ Message string }
			if err := json.Unmarshal(b.Slice(i, i+1), &row); err != nil {
				t.Fatal(err)
			}
			want += row.Message + "\n"
		}
		if b.Messages != nil && string(b.Messages) != want {
			t.Fatalf("the messages are %q, and the rows have %q", b.Messages, want)
		}
	})
}
