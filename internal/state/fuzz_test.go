package state

import (
	"fmt"
	"testing"
	"time"
)

// FuzzDecode holds that damage never passes for another checkpoint.
func FuzzDecode(f *testing.F) {
	const body = `{"pipeline":"a","rows_in":7}`
	whole := fmt.Sprintf(header, Version, len(body), UpdateCRC(0, []byte(body))) + body
	f.Add(uint(0), uint(0), "")
	f.Add(uint(19), uint(2), "-1")
	f.Fuzz(func(t *testing.T, at, cut uint, put string) {
		at %= uint(len(whole))
		c, _ := decode("path", []byte(whole[:at]+put+whole[min(at+cut%64, uint(len(whole))):]))
		if c != nil && (c.Pipeline != "a" || c.RowsIn != 7) {
			t.Fatalf("got %+v", c)
		}
	})
}

// Consumer groups keep marks from one version to the next.
func TestAMarkOfFormatOneOpensWhole(t *testing.T) {
	got, err := ParseMark(5, `{"kayak":1,"stamp":{"id":"ab","sequence":3,"opened":"2026-12-01T00:00:00Z"},"intent":{"end":9,"settings":"cd"}}`)
	want := Mark{1, 5, Stamp{"ab", 3, time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)}, Intent{9, "cd"}}
	if err != nil || got != want {
		t.Errorf("got %+v (%v)", got, err)
	}
}
