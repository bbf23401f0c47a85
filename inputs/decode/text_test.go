package decode

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kayak/internal/batch"
)

func decodedText(text string, lazy bool) *batch.Batch {
	b := &batch.Batch{Data: []byte(text), Lazy: lazy}
	decodeMessages(b)
	return b
}

var awkwardText = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{"a\n", "a few words\n", "b", "\n", "\r", " ", `"`, `\`, "\t", "\x1b", "é", "\xff"})
	return strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "pieces"), "") + rapid.SampledFrom([]string{"", "c\n"}).Draw(t, "end")
})

func TestMessagesAreThoseOfTheRowsOrAbsent(t *testing.T) {
	if b := decodedText("a \"b\"\nc\n", false); b.Messages == nil {
		t.Error("plain lines are not kept")
	}
	rapid.Check(t, func(t *rapid.T) {
		b := decodedText(awkwardText.Draw(t, "text"), rapid.Bool().Draw(t, "lazy"))
		for i := range b.Rows {
			var row struct{ Message string }
			if err := json.Unmarshal(b.Slice(i, i+1), &row); err != nil {
				t.Fatal(err)
			}
			if b.Messages != nil && string(b.SliceMessages(i, i+1)) != row.Message+"\n" {
				t.Fatalf("the message is %q, and the row has %q", b.SliceMessages(i, i+1), row.Message)
			}
		}
	})
}

func TestALazyBatchHasTheSameRowsOnceTheyAreAskedFor(t *testing.T) {
	if b := decodedText("a \"b\"\nc\n", true); len(b.Data) > 0 {
		t.Error("plain lines were written as rows")
	}
	rapid.Check(t, func(t *rapid.T) {
		text := awkwardText.Draw(t, "text")
		want, got := decodedText(text, false), decodedText(text, true)
		if !slices.Equal(got.Rows, want.Rows) || got.Counts() != want.Counts() || string(got.Slice(0, len(got.Rows))) != string(want.Data) {
			t.Fatalf("got %q at %v, want %q at %v", got.Data, got.Rows, want.Data, want.Rows)
		}
	})
}
