// Package when reads times as logs and programs spell them.
package when

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// A Parser returns the time that text spells, in UTC. One without a zone is
// taken to be in UTC. An error never quotes the text.
type Parser func(text string) (time.Time, error)

var (
	errSpelling = errors.New(`the value is not a time in a usual spelling: give its layout, as in parsetime(value, "DD.MM.YYYY hh:mm")`)
	errUnit     = errors.New(`the unit of this number cannot be told from its size: give the layout "unix", "unix_ms", "unix_us" or "unix_ns"`)
	errLayout   = errors.New("the value is not a time in the given layout")
	errZone     = errors.New("the time has the name of a zone, which several zones may share: it needs an offset, or UTC")
	errRange    = errors.New("the time is outside the years 0 to 9999")
)

// usual holds the layouts that Parse tries. Each also takes a fraction of a
// second, after a point or a comma.
var usual = []string{
	"02/Jan/2006:15:04:05 -0700", // nginx and Apache
	"2006-01-02 15:04:05",        // Java's and Python's loggers
	"2006-01-02T15:04:05",
	"2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", // java.time leaves out zero seconds
	"2006-01-02T15:04",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 Z07:00",
	"2006-01-02 15:04:05 Z0700",
	"2006-01-02 15:04:05 MST",
	"2006/01/02 15:04:05", // nginx's error log
	time.DateOnly,
	time.RFC1123Z,
	time.RFC1123,
	time.UnixDate, // and java.util.Date
}

// Parse is the Parser of the usual spellings.
func Parse(text string) (time.Time, error) {
	const maxBytes = 100
	if len(text) > maxBytes {
		return time.Time{}, errSpelling
	}
	if len(text) > len(time.DateOnly) && text[4] == '-' {
		if t, err := time.Parse(time.RFC3339, text); err == nil {
			return inRange(t)
		}
	}
	if whole, _, ok := cutNumber(text); ok {
		// Seconds from 1973 to 2286 have 9 or 10 digits, and each finer unit has three more.
		if extra := len(whole) - 9; text[0] != '-' && extra >= 0 && extra <= 10 && extra%3 != 2 {
			return parseEpoch(text, extra/3*3)
		}
		return time.Time{}, errUnit
	}
	if i := strings.IndexByte(text, '['); i > 0 && strings.HasSuffix(text, "]") && strings.ContainsAny(text[min(i, len(time.DateOnly)):i], "Z+-") {
		return Parse(text[:i]) // java.time names the region after the offset
	}
	for _, layout := range usual {
		if t, err := parseLayout(layout, text); !errors.Is(err, errLayout) {
			return t, err
		}
	}
	return time.Time{}, errSpelling
}

func parseLayout(layout, text string) (time.Time, error) {
	t, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil {
		return time.Time{}, errLayout
	}
	// Package time takes a name that it does not know for UTC.
	if name, _ := t.Zone(); name != "" && name != "UTC" && name != "GMT" && !strings.Contains(layout, "07") {
		return time.Time{}, errZone
	}
	return inRange(t)
}

// cutNumber splits a decimal number at its point.
func cutNumber(text string) (whole, fraction string, ok bool) {
	isDigits := func(s string) bool { return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' }) }
	whole, fraction, _ = strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return whole, fraction, whole != "" && isDigits(whole) && isDigits(fraction)
}

// parseEpoch reads a count of units since 1970, of which a second has 10^scale.
func parseEpoch(text string, scale int) (time.Time, error) {
	const zeros = "000000000"
	whole, fraction, ok := cutNumber(text)
	if !ok {
		return time.Time{}, errLayout
	}
	if len(whole) <= scale {
		whole = zeros + whole
	}
	seconds, err := strconv.ParseInt(whole[:len(whole)-scale], 10, 48)
	if err != nil {
		return time.Time{}, errRange
	}
	nanos, _ := strconv.ParseInt((whole[len(whole)-scale:] + fraction + zeros)[:len(zeros)], 10, 64) // they are nine digits
	if text[0] == '-' {
		seconds, nanos = -seconds, -nanos
	}
	return inRange(time.Unix(seconds, nanos))
}

func inRange(t time.Time) (time.Time, error) {
	const first, last = -62167219200, 253402300799
	if s := t.Unix(); s < first || s > last {
		return time.Time{}, errRange
	}
	return t.UTC(), nil
}
