package main

import (
	"fmt"
	"math/rand/v2"
)

// The shapes here are lines of logs, and not JSON rows.

// accessLine is a line of a web server's log, in the combined format.
func accessLine(dst []byte, id int, r *rand.Rand) []byte {
	return fmt.Appendf(dst, `10.%d.%d.%d - - [01/Dec/2026:%02d:%02d:%02d +0000] "GET /api/orders/%d HTTP/1.1" 200 %d "https://example.com/cart" `+
		`"Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0"`,
		r.IntN(256), r.IntN(256), r.IntN(256), id/3600%24, id/60%60, id%60, r.IntN(1_000_000), r.IntN(20_000))
}

// criLine is that line as a container runtime stores it.
func criLine(dst []byte, id int, r *rand.Rand) []byte {
	return accessLine(fmt.Appendf(dst, "2026-12-01T00:00:00.%09dZ stdout F ", id), id, r)
}

// dockerLine is that line as Docker stores it.
func dockerLine(dst []byte, id int, r *rand.Rand) []byte {
	return fmt.Appendf(dst, `{"log":%q,"stream":"stdout","time":"2026-12-01T00:00:00.%09dZ"}`, append(accessLine(nil, id, r), '\n'), id)
}
