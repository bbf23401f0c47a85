package word

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEachByteIsMarkedRightInEachPlace(t *testing.T) {
	for _, filler := range []byte{0, 'a', '"', '\\', 0xff} {
		for n := range 256 * BlockSize {
			b := Block([]byte(strings.Repeat(string([]byte{filler}), len(Block{}))))
			b[n%BlockSize] = byte(n / BlockSize)
			quotes, special := b.Equal('"'), b.Special()
			for i, c := range b[:BlockSize] {
				if (quotes>>i&1 == 1) != (c == '"') || (special>>i&1 == 1) != (c < ' ' || c == '"' || c == '\\') {
					t.Fatalf("%q has the quotes %064b and the special bytes %064b", b[:BlockSize], quotes, special)
				}
			}
		}
	}
}

func TestAppendDoubled(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		// Among them are the neighbours of a quote.
		const alphabet = "\"a#!\xa2\x00\xff"
		text, kinds := make([]byte, r.IntN(4*BlockSize)), 1+r.IntN(len(alphabet))
		for i := range text {
			text[i] = alphabet[r.IntN(kinds)]
		}
		if got := AppendDoubled([]byte("x"), text, '"'); string(got) != "x"+strings.ReplaceAll(string(text), `"`, `""`) {
			t.Fatalf("%q became %q", text, got)
		}
	}
}
