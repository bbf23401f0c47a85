package jsonrow_test

import (
	"fmt"
	"testing"

	"kayak/internal/jsonrow"
)

// The rows share a picker, so that each meets the guesses of those before it.
func TestPickFindsEachKeyHoweverItIsSpelt(t *testing.T) {
	fields := jsonrow.NewFields([]string{"a", "a key of more than two words", ""}, 2)
	for range 3 {
		for _, c := range []struct{ row, want string }{
			{`{"a":1,"a key of more than two words":"x"}`, `1|"x"|`},
			{`{"a":1,"a key of more than two wordz":"x"}`, `1||{"a key of more than two wordz":"x"}`},
			{` { "a" :  [ "]" , {"a":2} ] }`, `[ "]" , {"a":2} ]||`},
			{`{"a": -1e5}`, `-1e5||`},
			{`{"a":  true}`, `true||`},
			{`{"\u0061":null,"ab":2}`, `null||{"ab":2}`},
			{`{"a":1,"":2,"a":3}`, `3||{"":2,"a":1}`},
			{`{ }`, `||`},
			{`["a"]`, `||["a"]`},
		} {
			end := fields.Pick([]byte(c.row+"\n"+c.row+"\n"), 0)
			if got := fmt.Sprintf("%s|%s|%s", fields.Value(0), fields.Value(1), fields.Value(2)); got != c.want || end != len(c.row) {
				t.Errorf("%s: got %s and the end %d, want %s", c.row, got, end, c.want)
			}
		}
	}
}
