package when

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	// epochs holds the layouts of numbers, with their scales.
	epochs = map[string]int{"unix": 0, "unix_ms": 3, "unix_us": 6, "unix_ns": 9}

	// verbs maps those of formatdate to those of package time.
	verbs = map[string]string{
		"YYYY": "2006", "YY": "06",
		"MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1",
		"DD": "02", "D": "2",
		"EEEE": "Monday", "EEE": "Mon",
		"hh": "15", "h": "15", "HH": "03", "H": "3", "AA": "PM", "aa": "pm",
		"mm": "04", "m": "4", "ss": "05", "s": "5",
		"Z": "Z07:00", "ZZZ": "MST", "ZZZZ": "Z0700", "ZZZZZ": "Z07:00",
	}

	token = regexp.MustCompile(`(?s)'[^']*'|Y+|M+|D+|E+|h+|H+|A+|a+|m+|s+|Z+|.`)
	// reserved matches text that package time would take for a verb.
	reserved = regexp.MustCompile(`[0-9]|Jan|Mon|MST|PM|pm`)
)

// WithLayout returns the Parser of a layout: the name of an epoch's unit, the
// verbs of formatdate, or Go's reference time.
func WithLayout(layout string) (Parser, error) {
	if scale, ok := epochs[layout]; ok {
		return func(text string) (time.Time, error) { return parseEpoch(text, scale) }, nil
	}
	if !strings.Contains(layout, "2006") {
		var err error
		if layout, err = translate(layout); err != nil {
			return nil, err
		}
	}
	return func(text string) (time.Time, error) { return parseLayout(layout, text) }, nil
}

func translate(layout string) (string, error) {
	var out strings.Builder
	has := map[byte]bool{}
	for _, t := range token.FindAllString(layout, -1) {
		verb, isVerb := verbs[t]
		switch isLetter := (t[0]|0x20)-'a' < 26; {
		case isVerb:
			has[t[0]] = true
			out.WriteString(verb)
		case isLetter && t != "T" || t == "'" || reserved.MatchString(t):
			return "", fmt.Errorf(`%q has no meaning in a layout: write it with the verbs of formatdate, as in "DD/MMM/YYYY:hh:mm:ss ZZZZ". `+
				"A fraction of a second needs no verb", t)
		default:
			out.WriteString(strings.Trim(t, "'"))
		}
	}
	switch {
	case !has['Y']:
		return "", errors.New("the layout has no year: add YYYY to it, and the year to the value")
	case has['H'] && !has['A'] && !has['a']:
		return "", errors.New("in a layout, H is the hour on a 12-hour clock and needs AA: for a 24-hour clock, write hh")
	}
	return out.String(), nil
}
