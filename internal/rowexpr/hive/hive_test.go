package hive_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"kayak/internal/rowexpr/hive"
	"kayak/internal/testkit"
)

func TestValuesAreEscapedAsHiveDoes(t *testing.T) {
	layout, err := hive.NewLayout("out", []string{"k"})
	testkit.Must(t, err)
	for value, want := range map[string]string{
		"":                    "k=__HIVE_DEFAULT_PARTITION__",
		"../x":                "k=..%2Fx",
		"São Paulo + <a|b>}~": "k=São Paulo + <a|b>}~",
		"\"#%'*:=?\\{[]^":     "k=%22%23%25%27%2A%3A%3D%3F%5C%7B%5B%5D%5E",
		"\x00\n\x1f\x7f":      "k=%00%0A%1F%7F",
		"NULL":                "k=%4EULL",
		hive.Default:          "k=%5F_HIVE_DEFAULT_PARTITION__",
	} {
		if got := string(layout.Append(nil, 0, []byte(value))); got != want {
			t.Errorf("%q gives %q, want %q", value, got, want)
		}
	}
}

func TestAnyValuesGiveADistinctFolderThatFits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"a", "/", "..", "%", "é", "🛶", "\x00"}
	for _, levels := range []int{1, 3, 12} {
		dir, names := strings.Repeat("d", 300), make([]string, levels)
		for i := range names {
			names[i] = fmt.Sprint("level_", i)
		}
		layout, err := hive.NewLayout(dir, names)
		testkit.Must(t, err)
		values := map[string]string{}
		for range 2000 {
			var value string
			for range r.IntN(120) {
				value += pieces[r.IntN(len(pieces))]
			}
			value = strings.Repeat("x", r.IntN(2)*r.IntN(250)) + value
			var folder []byte
			for level := range names {
				folder = layout.Append(folder, level, []byte(value))
			}
			elements := strings.Split(string(folder), "/")
			if len(elements) != levels || len(dir)+len(folder) > 900 || !utf8.Valid(folder) {
				t.Fatalf("%q gives %q", value, folder)
			}
			for i, element := range elements {
				escaped, named := strings.CutPrefix(element, names[i]+"=")
				back, err := url.PathUnescape(escaped)
				shortened := len(back) > 25 && strings.HasPrefix(value, back[:len(back)-25])
				if !named || err != nil || len(element) >= 200 || back != value && value != "" && !shortened {
					t.Fatalf("%q gives the element %q", value, element)
				}
			}
			if other, seen := values[string(folder)]; seen && other != value {
				t.Fatalf("%q and %q share a folder", value, other)
			}
			values[string(folder)] = value
		}
	}
}
