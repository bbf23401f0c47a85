package jsonrow_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"kayak/internal/jsonrow"
	"kayak/internal/testkit"
	"kayak/internal/testkit/rowgen"
)

func TestStringsGetTheStandardLibrarysText(t *testing.T) {
	pieces := []string{
		`\"`, `\\`, `\/`, `\b`, `\f`, `\n`, `\r`, `\t`, `\u0000`, `\u00E9`, `\ud83d\udef6`, `\u005c`,
		"u", "n", "]", "é", "日本", "🛶", "a word ", strings.Repeat("plain ", 7),
	}
	r := rand.New(rand.NewPCG(5, 6))
	for range 20_000 {
		var inside strings.Builder
		for range r.IntN(1 << r.IntN(7)) {
			inside.WriteString(pieces[r.IntN(len(pieces))])
		}
		str := []byte(`"` + inside.String() + `"`)
		var want string
		testkit.Must(t, json.Unmarshal(str, &want))

		agree(t, str)
		for _, after := range []string{"", strings.Repeat(`,"\\","x\"y"`, 4)} {
			data := []byte("[" + string(str) + after)
			if got, end := jsonrow.AppendTextAt(make([]byte, 1, 64), data, 1); string(got[1:]) != want || end != 1+len(str) {
				t.Fatalf("AppendTextAt(%s) = %q, %d", data, got, end)
			}
			end, escaped := jsonrow.StringEnd(data, 1)
			if end != 1+len(str) || escaped != strings.Contains(inside.String(), `\`) {
				t.Fatalf("StringEnd(%s%s) = %d, %t", str, after, end, escaped)
			}
		}
		if got := jsonrow.AppendText([]byte("x"), str); string(got) != "x"+want {
			t.Fatalf("AppendText(%s) = %q", str, got)
		}
		if got, written := jsonrow.StringLen([]byte(want)), len(jsonrow.AppendString(nil, []byte(want))); got != written {
			t.Fatalf("StringLen(%q) = %d, want %d", want, got, written)
		}
		var back string
		testkit.Must(t, json.Unmarshal(jsonrow.AppendString(nil, []byte(want)), &back))
		if back != want {
			t.Fatalf("AppendString(%q) reads back as %q", want, back)
		}
	}
}

func TestHalfASurrogatePairKeepsItsEscape(t *testing.T) {
	for _, inside := range []string{`\ud83d`, `a\uDEF6b`, `\ud83d\ud83d`, `\udef6\ud83d and more text`} {
		if got := jsonrow.AppendText(nil, []byte(`"`+inside+`"`)); string(got) != inside {
			t.Errorf("%s became %q", inside, got)
		}
	}
}

func TestEveryPairOfBytesThatStartsACharacter(t *testing.T) {
	for pair := range 1 << 16 {
		for _, tail := range []string{"", "\x80", "\xbf\xbf", "\x80\xc0", "00aF", "0g"} {
			agree(t, []byte(`"`+string([]byte{byte(pair >> 8), byte(pair)})+tail+`"`))
		}
	}
}

func BenchmarkStrings(b *testing.B) {
	for name, shape := range map[string]rowgen.Shape{"quotes": rowgen.Nested, "escapes": rowgen.Escaped, "plain": rowgen.Large} {
		var texts bytes.Buffer
		testkit.Must(b, rowgen.Write(&texts, shape, 2000, 1))
		escape := func(dst []byte) []byte {
			for line := range bytes.Lines(texts.Bytes()) {
				dst = jsonrow.AppendString(dst, line)
			}
			return dst
		}
		quoted, out := escape(nil), escape(nil)
		b.Run("escape "+name, func(b *testing.B) {
			for b.SetBytes(int64(texts.Len())); b.Loop(); {
				out = escape(out[:0])
			}
		})
		b.Run("unescape "+name, func(b *testing.B) {
			for b.SetBytes(int64(texts.Len())); b.Loop(); {
				for i := 0; i < len(quoted); {
					out, i = jsonrow.AppendTextAt(out[:0], quoted, i)
				}
			}
		})
	}
}
