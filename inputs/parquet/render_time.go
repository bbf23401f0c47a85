package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/parquet-go/parquet-go/format"
)

const secondsInDay = 24 * 60 * 60

// clock returns what turns a count of the unit since 1970 into a time.
func clock(unit format.TimeUnit) func(int64) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli
	case *format.MicroSeconds:
		return time.UnixMicro
	}
	return func(n int64) time.Time { return time.Unix(0, n) }
}

// timestampRenderer takes a timestamp without a zone for UTC, since RFC 3339
// has no way to leave the zone out.
func timestampRenderer(unit format.TimeUnit) renderer {
	toTime := clock(unit)
	return func(dst, value []byte) ([]byte, error) {
		return appendTime(dst, toTime(signed(value)), time.RFC3339Nano), nil
	}
}

var errTimeOfDay = errors.New("the time is not within a day")

func timeRenderer(unit format.TimeUnit) renderer {
	toTime, midnight := clock(unit), time.Unix(secondsInDay, 0)
	return func(dst, value []byte) ([]byte, error) {
		n := signed(value)
		switch t := toTime(n); {
		case t.Equal(midnight):
			return append(dst, `"24:00:00"`...), nil
		case n >= 0 && t.Before(midnight):
			return appendTime(dst, t, "15:04:05.999999999"), nil
		}
		dst, _ = renderSigned(dst, value)
		return dst, errTimeOfDay
	}
}

func renderDate(dst, value []byte) ([]byte, error) {
	return appendTime(dst, time.Unix(signed(value)*secondsInDay, 0), time.DateOnly), nil
}

// renderInt96 reads the timestamp of Spark and Impala: nanoseconds into a Julian day.
func renderInt96(dst, value []byte) ([]byte, error) {
	const julianDayOf1970 = 2440588
	t := time.Unix((signed(value[8:])-julianDayOf1970)*secondsInDay, signed(value[:8]))
	return appendTime(dst, t, time.RFC3339Nano), nil
}

// renderInterval writes months, days and milliseconds as an ISO 8601 duration.
func renderInterval(dst, value []byte) ([]byte, error) {
	at := binary.LittleEndian.Uint32
	return fmt.Appendf(dst, `"P%dM%dDT%d.%03dS"`, at(value), at(value[4:]), at(value[8:])/1000, at(value[8:])%1000), nil
}

func appendTime(dst []byte, t time.Time, layout string) []byte {
	return append(t.UTC().AppendFormat(append(dst, '"'), layout), '"')
}
