package secret_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kayak/internal/secret"
)

func TestValueHidesFromPrintingAndJSON(t *testing.T) {
	holder := struct{ Key, unexported secret.Value }{secret.New("hunter2"), secret.New("hunter2")}
	marshalled, err := json.Marshal(holder)
	shown := fmt.Sprintf("%v %+v %#v %s %q %d %s", holder, holder, holder, holder.Key, holder.Key, holder.Key, marshalled)
	if err != nil || strings.Contains(shown, "hunter2") || holder.Key.Reveal() != "hunter2" {
		t.Errorf("got %s, %v", shown, err)
	}
}

func TestRedactorHidesEachSpelling(t *testing.T) {
	var r secret.Redactor
	for _, s := range []string{"", "a", "dev", "value", "abcdefgh", "efghijkl", `p"w/<1>+x`, "first line\nsecond line\n"} {
		r.Add(s)
	}
	for text, want := range map[string]string{
		"a device, dev_data":        "a device, dev_data",
		`dev: /dev/ "a\ndev"`:       `#: /#/ "a\n#"`,
		"xabcdefghijklx":            "x#x",
		`p\"w/<1>+x`:                "#",
		`p\"w/\u003c1\u003e+x`:      "#",
		"?k=p%22w%2F%3C1%3E%2Bx":    "?k=#",
		`"first line\nsecond line"`: `"#"`,
		"near second line":          "near #",
		secret.Hidden + " value":    "# #",
	} {
		if got := r.Redact(text); got != strings.ReplaceAll(want, "#", secret.Hidden) {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestNoLongSecretSurvivesRedaction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secrets := rapid.SliceOfN(rapid.StringMatching(`[XY"\\]{8,12}`), 1, 4).Draw(t, "secrets")
		var r secret.Redactor
		var text strings.Builder
		for _, s := range secrets {
			r.Add(s)
			fmt.Fprintf(&text, "%s%s%q", rapid.StringMatching(`[XY ]{0,3}`).Draw(t, "filler"), s, s)
		}
		got := r.Redact(text.String())
		for _, s := range secrets {
			if strings.Contains(got, s) || r.Redact(got) != got {
				t.Fatalf("%s became %s", text.String(), got)
			}
		}
	})
}
