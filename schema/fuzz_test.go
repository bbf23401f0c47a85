package schema_test

import (
	"strings"
	"testing"

	"kayak/internal/testkit"
	"kayak/schema"
)

// FuzzLoad holds that any text gives a configuration or errors, which do not
// show a credential that stands before it.
func FuzzLoad(f *testing.F) {
	f.Add(testkit.ReadFile(f, "testdata/every/main.hcl"))
	f.Add(`pipeline "p" { filter { where = regex("(?P<a>.)", row.m).a == "${1 +}" } }`)
	f.Fuzz(func(t *testing.T, text string) {
		const password = "hunter2-hunter2"
		c, diags := load(t, s3(`access_key_id = "id"`, `secret_access_key = "`+password+`"`)+text, schema.Options{NoSecrets: true})
		if shown := printed(c, diags); strings.Contains(shown, password) && !strings.Contains(text, password) {
			t.Fatal(shown)
		}
	})
}
