// Package awkward makes seeded rows that are hard on a format, and compares
// what is read back without rounding a number.
package awkward

import (
	"math/rand/v2"
	"strings"
)

var (
	names = []string{"a", "b", "c", "d", "é", `q\"`, "a.b", "a key that is longer than two words", "x,y", "list", "element"}
	// Each list holds values that share a type.
	scalarKinds = [][]string{
		{"true", "false"},
		{"0", "-1", "42", "9007199254740992"},
		{"9007199254740993", "-9223372036854775808", "7"},
		{"18446744073709551615", "-99999999999999999999999999999999999999", "-3"},
		{"0.1", "-2.50", "1e-7", "1.7976931348623157E308", "0.30000000000000004", "123456789.012345", "5"},
		{"0.1234567890123456789012", "1e400", "1" + strings.Repeat("0", 40)},
		{`""`, `" "`, `"a"`, `"null"`, `"007"`, `"=1"`, `"a,\"b\"\r\n"`, `"\\"`, `"}]"`, `"\u00e9\ud83d\udef6 🛶"`, `"a\u0000b"`, `"` + strings.Repeat("long ", 70) + `"`},
	}
)

type valueMaker func() string

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// values returns a maker of values of one random type, with nulls, and with
// strays of other types if it is untidy.
func values(r *rand.Rand, depth int, untidy bool) valueMaker {
	scalars := pick(r, scalarKinds)
	usual := func() string { return pick(r, scalars) }
	switch n := r.IntN(4); {
	case depth > 0 && n == 0:
		usual = objects(r, depth-1, untidy)
	case depth > 0 && n == 1:
		element := values(r, depth-1, untidy)
		usual = func() string {
			list := make([]string, r.IntN(4))
			for i := range list {
				list[i] = element()
			}
			return enclose(r, "[", list, "]")
		}
	}
	nulls := pick(r, []float64{0, 0.02, 0.5})
	return func() string {
		switch {
		case r.Float64() < nulls:
			return "null"
		case untidy && r.IntN(300) == 0:
			return values(r, 1, false)()
		}
		return usual()
	}
}

func objects(r *rand.Rand, depth int, untidy bool) valueMaker {
	keys := r.Perm(len(names))[:2+r.IntN(4)]
	makers, chances := map[int]valueMaker{}, map[int]float64{}
	for _, key := range keys {
		makers[key], chances[key] = values(r, depth, untidy), pick(r, []float64{1, 1, 0.5, 0.02})
	}
	return func() string {
		if r.IntN(10) == 0 {
			r.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		}
		var list []string
		for _, key := range keys {
			if r.Float64() < chances[key] {
				list = append(list, `"`+names[key]+`"`+space(r)+":"+space(r)+makers[key]())
			}
		}
		return enclose(r, "{", list, "}")
	}
}

func space(r *rand.Rand) string { return pick(r, []string{"", "", "", "", "", "", " ", "\t\r "}) }

func enclose(r *rand.Rand, open string, list []string, end string) string {
	return open + space(r) + strings.Join(list, space(r)+","+space(r)) + space(r) + end
}

// Rows returns ndjson whose rows are objects, the same for the same seed. With
// an even seed, a field now and then has a value of another type.
func Rows(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 0))
	row := objects(r, 4, seed%2 == 0)
	rows := make([]string, pick(r, []int{1, 9, 150, 150, 1200}))
	for i := range rows {
		rows[i] = space(r) + row() + space(r)
	}
	return strings.Join(rows, "\n") + "\n"
}
