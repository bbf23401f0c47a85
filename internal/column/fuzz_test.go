package column

import (
	"math/big"
	"testing"
)

// FuzzParse holds that a value is spelt so that it reads back, and that no
// integer or decimal is rounded.
func FuzzParse(f *testing.F) {
	types := []string{"bool", "int32", "int64", "double", "decimal(38,9)", "decimal(5,2)", "timestamp", "date"}
	for i, text := range []string{"true", "-7", "12e3", "0.1", "1.500", "+999.99", "2026-12-01 09:30:00,5", "2026-12-01"} {
		f.Add(uint(i), text)
	}
	f.Fuzz(func(t *testing.T, which uint, text string) {
		to, _ := ParseType(types[which%uint(len(types))])
		v, err := to.Parse([]byte(text))
		if err != nil || v == (Value{Null: true}) {
			return
		}
		spelt := to.Append(nil, v)
		if again, err := to.Parse(spelt); err != nil || again != v {
			t.Fatalf("%q is spelt %s, which reads as %v (%v)", text, spelt, again, err)
		}
		if to.Kind == Int32 || to.Kind == Int64 || to.Kind == Decimal {
			got, _ := new(big.Rat).SetString(string(spelt))
			if want, ok := new(big.Rat).SetString(text); ok && got.Cmp(want) != 0 {
				t.Fatalf("%q has become %s", text, spelt)
			}
		}
	})
}
