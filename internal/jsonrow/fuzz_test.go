package jsonrow_test

import (
	"encoding/json"
	"testing"

	"kayak/internal/jsonrow"
)

// FuzzWalk holds the code that trusts a checked row to what encoding/json finds in it.
func FuzzWalk(f *testing.F) {
	f.Add(`{"a":"\ud83d\ude00\n","\u0062":[{"a":"]"}], "c" : 1e3}`)
	f.Fuzz(func(t *testing.T, text string) {
		row, members := []byte(text+"\n"), map[string]json.RawMessage{}
		if n, err := jsonrow.CheckLine(row); err != nil || n < len(text) || json.Unmarshal(row, &members) != nil || row[0] != '{' {
			return
		}
		keys := []string{"a", "b", "c"}
		fields := jsonrow.NewFields(keys, jsonrow.NoIndex)
		fields.Pick(row, 0)
		for i, key := range keys {
			got := fields.Value(i)
			if string(got) != string(members[key]) {
				t.Fatalf("%s is %s, want %s", key, got, members[key])
			}
			var want string
			if len(got) > 0 && got[0] == '"' && json.Unmarshal(got, &want) == nil && string(jsonrow.AppendText(nil, got)) != want {
				t.Fatalf("the text of %s is %q", got, jsonrow.AppendText(nil, got))
			}
		}
	})
}
