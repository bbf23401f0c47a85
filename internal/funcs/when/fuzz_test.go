package when_test

import (
	"testing"
	"time"

	"kayak/internal/funcs/when"
)

// FuzzParse holds that every time found is one that RFC 3339 can spell.
func FuzzParse(f *testing.F) {
	f.Add("01/Dec/2026:09:30:00 +0100", "")
	f.Add("-1796117400.5", "unix_ms")
	f.Add("1.12.26 at 9", "D.M.YY 'at' h")
	f.Fuzz(func(t *testing.T, text, layout string) {
		parse, err := when.WithLayout(layout)
		if err != nil {
			parse = when.Parse
		}
		if found, err := parse(text); err == nil {
			if again, err := when.Parse(found.Format(time.RFC3339Nano)); err != nil || !again.Equal(found) {
				t.Fatalf("%q is %v, which reads as %v (%v)", text, found, again, err)
			}
		}
	})
}
