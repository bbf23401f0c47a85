package part

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"kayak/internal/state"
)

var noon = time.Date(2026, 8, 7, 14, 0, 0, 0, time.FixedZone("CEST", 2*3600))

func TestANameIsTheUTCOpeningTimeAndTheSequence(t *testing.T) {
	p := state.Part{ID: "00ff", Sequence: 1, Opened: noon}
	for naming, want := range map[state.Naming]string{
		state.Plain:  "2026-08-07T12-00-00Z-000001.ndjson.gz",
		state.Unique: "2026-08-07T12-00-00Z-000001-00ff.ndjson.gz",
	} {
		p.Naming = naming
		if got := name(&p, ".ndjson.gz"); got != want || !IsName(got) {
			t.Errorf("got %q (a part's name: %v), want %q", got, IsName(got), want)
		}
	}
}

func TestNamesSortInTheOrderWrittenWhateverTheClockDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := state.Part{Sequence: rapid.SampledFrom([]int64{0, 999_995, 9_999_995}).Draw(t, "sequence")}
		now, last := noon, ""
		for _, step := range rapid.SliceOfN(rapid.Int64Range(-5000, 2000), 10, 30).Draw(t, "milliseconds") {
			now = now.Add(time.Duration(step) * time.Millisecond)
			stamp := NextStamp(state.Stamp{Sequence: p.Sequence, Opened: p.Opened}, now)
			p.ID, p.Sequence, p.Opened = stamp.ID, stamp.Sequence, stamp.Opened
			p.Naming = rapid.SampledFrom([]state.Naming{state.Plain, state.Unique}).Draw(t, "naming")
			next := name(&p, ".ndjson")
			if next <= last {
				t.Fatalf("%s follows %s", next, last)
			}
			last = next
		}
	})
}
