package schema

import "time"

// Seconds converts a setting that is given in seconds. It stops at a century,
// since a Duration cannot hold much more.
func Seconds(setting float64) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(setting, century) * float64(time.Second))
}
