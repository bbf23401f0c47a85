package word

import (
	"strings"
	"testing"
)

func TestEveryPatternOfQuotes(t *testing.T) {
	for pattern := range 256 {
		text := []byte("a#!\xa2\x00\xffg#") // among them, the neighbours of a quote
		for i := range text {
			if pattern>>i&1 == 1 {
				text[i] = '"'
			}
		}
		var to [16]byte
		w := At(text, 0)
		if got := to[:Escape(&to, w, Equal(w, '"'), '\\')]; string(got) != strings.ReplaceAll(string(text), `"`, `\"`) {
			t.Errorf("%q is escaped as %q", text, got)
		}
	}
}
