package column

import (
	"bytes"
	"errors"
	"time"
)

const secondsPerDay = 24 * 60 * 60

var (
	errNotDate      = errors.New("the value is not a date such as 2026-12-01")
	errNotTimestamp = errors.New("the value is neither a time such as 2026-12-01T14:00:00Z nor an epoch number for the years 1973 to 2286")
	errNanoseconds  = errors.New(`a timestamp holds microseconds, and the value is finer; declare the column "string" to keep it`)
)

// A time without a zone is in UTC. Each layout also takes a fraction of a second.
var timeLayouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05",
	"2006-01-02T15:04:05Z0700",
	"2006-01-02T15:04:05Z07",
	time.DateOnly,
}

func parseTimestamp(text []byte) (Value, error) {
	if n, ok := parseNumber(text); ok {
		return parseEpoch(n)
	}
	spelt := string(text)
	if n := len(time.DateOnly); len(spelt) > n && spelt[n] == ' ' {
		spelt = spelt[:n] + "T" + spelt[n+1:]
	}
	for _, layout := range timeLayouts {
		t, err := time.Parse(layout, spelt)
		switch {
		case err != nil:
			continue
		case isFinerThanMicroseconds(text):
			return Value{}, errNanoseconds
		case t.UTC().Year() < 0 || t.UTC().Year() > 9999:
			return Value{}, errRange
		}
		return Value{Int: t.UnixMicro()}, nil
	}
	return Value{}, errNotTimestamp
}

// isFinerThanMicroseconds reads the text, as time.Parse drops digits past the ninth.
func isFinerThanMicroseconds(text []byte) bool {
	point := max(bytes.IndexByte(text, '.'), bytes.IndexByte(text, ','))
	for i := point + 1; point >= 0 && i < len(text) && text[i]-'0' < 10; i++ {
		if i-point > 6 && text[i] != '0' {
			return true
		}
	}
	return false
}

// parseEpoch tells the unit from the size. Seconds from 1973 to 2286 have 9 or
// 10 digits, and each finer unit has three more, so no number fits two units.
func parseEpoch(n number) (Value, error) {
	extra := n.digits + n.exponent - 9
	if n.negative || n.digits == 0 || extra < 0 || extra > 10 || extra%3 == 2 {
		return Value{}, errNotTimestamp
	}
	v, err := n.scaled(MaxPrecision, 6-extra/3*3)
	if err != nil {
		return Value{}, errNanoseconds
	}
	return v, nil
}

func parseDate(text []byte) (Value, error) {
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil {
		return Value{}, errNotDate
	}
	return Value{Int: t.Unix() / secondsPerDay}, nil
}

func appendTimestamp(dst []byte, v Value) []byte {
	return time.UnixMicro(v.Int).UTC().AppendFormat(dst, time.RFC3339Nano)
}

func appendDate(dst []byte, v Value) []byte {
	return time.Unix(v.Int*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
}
