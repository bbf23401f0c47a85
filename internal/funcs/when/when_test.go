package when_test

import (
	"strings"
	"testing"
	"time"

	"kayak/internal/funcs/when"
)

func spelt(t time.Time, err error) string {
	if err != nil {
		return err.Error()
	}
	return t.Format(time.RFC3339Nano)
}

func TestTheUsualSpellingsGiveUTCOrSayWhyNot(t *testing.T) {
	const noon, quarter = "2026-12-01T12:00:00Z", "2026-12-01T12:00:00.25Z"
	for text, want := range map[string]string{
		"2026-12-01T12:00:00Z":                 noon,
		"2026-12-01T13:00:00.250+01:00":        quarter,
		"2026-12-01T13:00:00+0100":             noon,
		"2026-12-01T12:00:00":                  noon,
		"2026-12-01T13:00+01:00[Europe/Paris]": noon,
		"2026-12-01T13:00:00[Europe/Paris]":    "give its layout",
		"2026-12-01 12:00:00,250":              quarter,
		"2026-12-01 07:00:00.25-05":            quarter,
		"2026-12-01 12:00:00 UTC":              noon,
		"2026/12/01 12:00:00":                  noon,
		"01/Dec/2026:04:00:00 -0800":           noon,
		"Tue, 01 Dec 2026 12:00:00 GMT":        noon,
		"Tue Dec 01 12:00:00 UTC 2026":         noon,
		"Tue Dec 01 12:00:00 CST 2026":         "name of a zone",
		"2026-12-01":                           "2026-12-01T00:00:00Z",
		"1796126400":                           noon,
		"1796126400.25":                        quarter,
		"1796126400250":                        quarter,
		"1796126400250000":                     quarter,
		"1796126400250000001":                  "2026-12-01T12:00:00.250000001Z",
		"20261201":                             "cannot be told",
		"20261201120000":                       "cannot be told",
		"01/12/2026":                           "give its layout",
		"2026-02-30T00:00:00Z":                 "give its layout",
		"9999-12-31T23:00:00-05:00":            "outside the years",
		"":                                     "give its layout",
		"2026-12-01T12:00:00Z" + strings.Repeat("[]", 1<<20): "give its layout",
	} {
		if got := spelt(when.Parse(text)); !strings.Contains(got, want) {
			t.Errorf("%.50q gives %q, want %q", text, got, want)
		}
	}
}

func TestALayoutSaysHowToRead(t *testing.T) {
	for _, c := range []struct{ layout, text, want string }{
		{"DD.MM.YYYY hh:mm", "01.12.2026 14:05", "2026-12-01T14:05:00Z"},
		{"DD/MMM/YYYY:hh:mm:ss ZZZZ", "01/Dec/2026:14:05:06 +0100", "2026-12-01T13:05:06Z"},
		{"M/D/YY 'at' H:mm AA", "12/1/26 at 2:05 PM", "2026-12-01T14:05:00Z"},
		{"YYYYMMDDThhmmss", "20261201T140506.5", "2026-12-01T14:05:06.5Z"},
		{"02.01.2006 15h", "01.12.2026 14h", "2026-12-01T14:00:00Z"},
		{"unix", "0", "1970-01-01T00:00:00Z"},
		{"unix_ms", "-1500", "1969-12-31T23:59:58.5Z"},
		{"unix_ns", "5", "1970-01-01T00:00:00.000000005Z"},
		{"unix", "1796126400250", "outside the years"},
		{"YYYY-MM-DD", "01.12.2026", "not a time in the given layout"},
		{"YYYY ZZZ", "2026 IST", "name of a zone"},
		{"yyyy-MM-dd", "", "no meaning"},
		{"YYYY '1st'", "", "no meaning"},
		{"MMM D hh:mm:ss", "", "no year"},
		{"YYYY-MM-DD HH:mm", "", "write hh"},
	} {
		parse, err := when.WithLayout(c.layout)
		got := spelt(time.Time{}, err)
		if err == nil {
			got = spelt(parse(c.text))
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q in the layout %q gives %q, want %q", c.text, c.layout, got, c.want)
		}
	}
}
