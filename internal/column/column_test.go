package column

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

func typeOf(t *testing.T, spelt string) Type {
	t.Helper()
	typ, err := ParseType(spelt)
	testkit.Must(t, err)
	return typ
}

func TestParseTypeRefusesWhatNoEngineReads(t *testing.T) {
	for _, spelt := range []string{"", "int", "decimal", "decimal(0,0)", "decimal(39,0)", "decimal(2,3)"} {
		if _, err := ParseType(spelt); err == nil {
			t.Errorf("took %q", spelt)
		}
	}
}

func TestAValueFitsExactlyOrNotAtAll(t *testing.T) {
	for _, c := range []struct {
		typ, value string
		want       any // its one spelling, or the error
	}{
		{"int32", `-2147483648`, "-2147483648"},
		{"int32", `2147483648`, errRange},
		{"int64", `"007"`, "7"},
		{"int64", `1.20e1`, "12"},
		{"int64", `1.5`, errTooFine},
		{"int64", `9223372036854775808`, errRange},
		{"int64", `1e99999999999999999999`, errRange},
		{"int64", `"1,000"`, errNotNumber},
		{"int64", `true`, errNotNumber},
		{"int64", `[1]`, errNested},
		{"double", `0.10000000000000001`, "0.1"},
		{"double", `-0.0`, "-0"},
		{"double", `1E-7`, "1e-07"},
		{"double", `9007199254740993`, errRounded},
		{"double", `1e-400`, errRounded},
		{"double", `"NaN"`, errNotNumber},
		{"decimal(4,2)", `-.5`, "-0.50"},
		{"decimal(4,2)", `99.990`, "99.99"},
		{"decimal(4,2)", `0.005`, errTooFine},
		{"decimal(4,2)", `100`, errRange},
		{"bool", `"TRUE"`, "true"},
		{"bool", `"no"`, errNotBool},
		{"date", `"0001-01-01"`, "0001-01-01"},
		{"date", `"2026-02-30"`, errNotDate},
		{"timestamp", `"2026-12-01 14:00:00.5"`, "2026-12-01T14:00:00.5Z"},
		{"timestamp", `"2026-12-01T00:30:00+0100"`, "2026-11-30T23:30:00Z"},
		{"timestamp", `1796133600.25`, "2026-12-01T14:00:00.25Z"},
		{"timestamp", `1796133600000001000`, "2026-12-01T14:00:00.000001Z"},
		{"timestamp", `"2026-12-01T14:00:00.0000000001Z"`, errNanoseconds},
		{"timestamp", `20261201`, errNotTimestamp},
		{"timestamp", `"01/12/2026"`, errNotTimestamp},
	} {
		typ := typeOf(t, c.typ)
		v, err := typ.FromJSON([]byte(c.value))
		if want, refused := c.want.(error); refused && !errors.Is(err, want) || !refused && (err != nil || string(typ.Append(nil, v)) != c.want) {
			t.Errorf("%s as %s: got %s, %v; want %v", c.value, c.typ, typ.Append(nil, v), err, c.want)
		}
	}
}

func TestDecimalsAgreeWithExactArithmetic(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	digits := func() string {
		var s strings.Builder
		for range 1 + r.IntN(1<<r.IntN(6)) {
			s.WriteByte("0000123456789"[r.IntN(13)])
		}
		return s.String()
	}
	for range 20_000 {
		typ := Type{Kind: Decimal, Precision: 1 + r.IntN(MaxPrecision)}
		typ.Scale = r.IntN(typ.Precision + 1)
		text := "-"[:r.IntN(2)] + digits() + "." + digits() + "e" + strconv.Itoa(r.IntN(21)-10)
		exact, _ := new(big.Rat).SetString(text)
		want := exact.FloatString(typ.Scale)
		rounded, _ := new(big.Rat).SetString(want)
		whole, _, _ := strings.Cut(strings.TrimLeft(want, "-0"), ".")
		fits := rounded.Cmp(exact) == 0 && len(whole) <= typ.Precision-typ.Scale

		v, err := typ.Parse([]byte(text))
		if (err == nil) != fits || fits && string(typ.Append(nil, v)) != want {
			t.Fatalf("%s as %s: got %s, %v", text, typ, typ.Append(nil, v), err)
		}
	}
}

func TestAppendPlainDoubleGivesTheShortestSpelling(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		f := float64(r.Int64()>>r.IntN(64)*int64(1-2*r.IntN(2))) / math.Pow10(r.IntN(10))
		if r.IntN(4) == 0 {
			f = math.Nextafter(f, r.NormFloat64())
		}
		if got, want := AppendPlainDouble(nil, f), strconv.FormatFloat(f, 'f', -1, 64); string(got) != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
