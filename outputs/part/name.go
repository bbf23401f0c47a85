package part

import (
	"fmt"
	"regexp"
	"time"

	"kayak/internal/state"
)

const timeLayout = "2006-01-02T15-04-05Z"

var namePattern = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ-\d{6,}[.-]`)

// IsName reports whether name has the form of a part's name.
func IsName(name string) bool { return namePattern.MatchString(name) }

// name returns the name of p, whose format gives it the ending ext.
func name(p *state.Part, ext string) string {
	stem := p.Opened.UTC().Format(timeLayout) + "-" + sequenceText(p.Sequence)
	if p.Naming == state.Unique {
		stem += "-" + p.ID
	}
	return stem + ext
}

// PlainName returns the name of a part that needs no suffix.
func PlainName(stamp state.Stamp, ext string) string {
	return name(&state.Part{Sequence: stamp.Sequence, Opened: stamp.Opened}, ext)
}

func sequenceText(sequence int64) string { return fmt.Sprintf("%06d", sequence) }

// NextStamp returns the stamp of a part or a range that opens now, after last.
// Its name sorts later, even if the clock has stepped back or the number gains
// a digit.
func NextStamp(last state.Stamp, now time.Time) state.Stamp {
	next := state.Stamp{ID: state.NewID(), Sequence: last.Sequence + 1, Opened: last.Opened}
	if len(sequenceText(next.Sequence)) > len(sequenceText(last.Sequence)) {
		next.Opened = next.Opened.Add(time.Second)
	}
	// UTC drops the monotonic reading, so that wall clocks are compared.
	if now = now.UTC(); now.After(next.Opened) {
		next.Opened = now
	}
	return next
}
