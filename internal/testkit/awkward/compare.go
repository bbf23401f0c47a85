package awkward

import (
	"encoding/json"
	"math/big"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kayak/internal/testkit"
)

// Number is a number, spelt in only one way.
type Number string

// Exactly returns the Number for one of its spellings.
func Exactly(number string) Number {
	n, _ := new(big.Rat).SetString(number)
	return Number(n.RatString())
}

// Decode returns a value with exact numbers, and without null members, since
// no column tells those from missing ones.
func Decode(t *testing.T, text string) any {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	testkit.Must(t, decoder.Decode(&value))
	return normalise(value)
}

func normalise(value any) any {
	switch v := value.(type) {
	case json.Number:
		return Exactly(string(v))
	case []any:
		for i := range v {
			v[i] = normalise(v[i])
		}
	case map[string]any:
		for key := range v {
			if v[key] = normalise(v[key]); v[key] == nil {
				delete(v, key)
			}
		}
	}
	return value
}

// DecodeLines is Decode for each row of ndjson.
func DecodeLines(t *testing.T, rows string) (values []any) {
	t.Helper()
	for row := range strings.Lines(rows) {
		values = append(values, Decode(t, row))
	}
	return values
}

// SameRows fails at the first row that differs.
func SameRows(t *testing.T, want, got []any) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(want[i], got[i]) {
			t.Fatalf("row %d (-want +got):\n%s", i, cmp.Diff(want[i], got[i]))
		}
	}
}

// Cells returns rows as CSV holds them: a string as its text, and any other value as its JSON.
func Cells(t *testing.T, rows string) (all []any) {
	for row := range strings.Lines(rows) {
		var members map[string]json.RawMessage
		testkit.Must(t, json.Unmarshal([]byte(row), &members))
		texts := map[string]any{}
		for key, value := range members {
			if value[0] == '"' {
				texts[key] = Decode(t, string(value))
			} else if value[0] != 'n' {
				texts[key] = string(value)
			}
		}
		all = append(all, texts)
	}
	return all
}
