// Package rowgen makes seeded rows of ndjson for tests and benchmarks. Every
// row starts with its number, as {"id":N.
package rowgen

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"
)

// Shape appends row number id to dst, without a newline.
type Shape func(dst []byte, id int, r *rand.Rand) []byte

// Write writes rows 0 to n-1, the same for the same seed.
func Write(w io.Writer, shape Shape, n int, seed uint64) error {
	r := rand.New(rand.NewPCG(seed, 0))
	out := bufio.NewWriterSize(w, 1<<20)
	var row []byte
	for id := range n {
		row = append(shape(row[:0], id, r), '\n')
		if _, err := out.Write(row); err != nil {
			return err
		}
	}
	return out.Flush()
}

var (
	levels  = []string{"info", "info", "info", "info", "info", "info", "debug", "debug", "warn", "error"}
	cities  = []string{"Lisbon", "Oslo", "São Paulo", "Nairobi", "Kraków", "Toronto", "Osaka", "Auckland"}
	methods = []string{"GET", "GET", "GET", "POST", "PUT", "DELETE"}
	codes   = []int{200, 200, 200, 200, 201, 304, 404, 500}
	words   = strings.Fields("cart order payment accepted retry cache miss user session expired queue shipped stock low timeout upstream")
	awkward = []string{`\"`, `\\`, `\n`, `\t`, `\u00e9`, "é", "日本語", "🛶", ",", "at ", "C:", "value "}
	epoch   = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func phrase(r *rand.Rand, from []string, n int, gap string) string {
	picked := make([]string, n)
	for i := range picked {
		picked[i] = pick(r, from)
	}
	return strings.Join(picked, gap)
}

// Nested is a service's event of about 330 bytes.
func Nested(dst []byte, id int, r *rand.Rand) []byte {
	at := epoch.Add(time.Duration(id) * 250 * time.Millisecond).Format("2006-01-02T15:04:05.000Z")
	user := r.IntN(100_000)
	return fmt.Appendf(dst, `{"id":%d,"ts":%q,"level":%q,"service":"checkout","trace":"%016x",`+
		`"user":{"id":%d,"email":"user%d@example.com","city":%q},`+
		`"request":{"method":%q,"path":"/api/orders/%d","status":%d,"ms":%.2f},`+
		`"tags":[%q,%q],"paid":%t,"message":%q}`,
		id, at, pick(r, levels), r.Uint64(),
		user, user, pick(r, cities),
		pick(r, methods), r.IntN(1_000_000), pick(r, codes), r.ExpFloat64()*40,
		pick(r, words), pick(r, words), r.IntN(2) == 0, phrase(r, words, 2+r.IntN(4), " "))
}

// Small is a flat row of about 50 bytes.
func Small(dst []byte, id int, r *rand.Rand) []byte {
	return fmt.Appendf(dst, `{"id":%d,"level":%q,"value":%.4f}`, id, pick(r, levels), r.Float64()*10_000)
}

// Large is a row of about 20 KB, most of it one string.
func Large(dst []byte, id int, r *rand.Rand) []byte {
	return fmt.Appendf(dst, `{"id":%d,"level":%q,"body":%q}`, id, pick(r, levels), phrase(r, words, 3000, " "))
}

// Wide is a flat row of 200 columns.
func Wide(dst []byte, id int, r *rand.Rand) []byte {
	dst = fmt.Appendf(dst, `{"id":%d`, id)
	for i := 1; i < 200; i++ {
		switch dst = fmt.Appendf(dst, `,"c%d":`, i); i % 3 {
		case 0:
			dst = fmt.Append(dst, r.IntN(100_000))
		case 1:
			dst = fmt.Appendf(dst, "%q", pick(r, words))
		default:
			dst = fmt.Appendf(dst, "%.3f", r.Float64())
		}
	}
	return append(dst, '}')
}

// Deep is a row of objects nested twelve deep.
func Deep(dst []byte, id int, r *rand.Rand) []byte {
	const depth = 12
	dst = fmt.Appendf(dst, `{"id":%d`, id)
	for range depth {
		dst = fmt.Appendf(dst, `,"child":{"n":%d`, r.IntN(1000))
	}
	return append(dst, strings.Repeat("}", depth+1)...)
}

// Escaped is a row whose text is full of escapes and of characters beyond ASCII.
func Escaped(dst []byte, id int, r *rand.Rand) []byte {
	return fmt.Appendf(dst, `{"id":%d,"level":%q,"text":"%s"}`, id, pick(r, levels), phrase(r, awkward, 80, ""))
}
