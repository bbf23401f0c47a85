package schema_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/testkit"
	"kayak/schema"
)

const (
	connections = `
connection "file" "local" { root = "data" }
connection "s3" "lake" { bucket = "events" }
`
	fileInput  = `input "file" "app" { path = "app.log" }`
	fileOutput = "output \"file\" \"disk\" {\nconnection = connection.file.local\npath = \"out\"\n}"
)

// block spells a block with each setting on a line of its own.
func block(header string, settings ...string) string {
	return header + " {\n" + strings.Join(settings, "\n") + "\n}\n"
}

// withInput declares the pipeline p with the given input.
func withInput(kind string, settings ...string) string {
	return connections + block(`pipeline "p"`, block(`input "`+kind+`" "in"`, settings...), fileOutput)
}

// withOutput declares the pipeline p with the given output, on a fitting connection.
func withOutput(kind string, settings ...string) string {
	connection := "connection = connection.file.local"
	if kind == "s3" {
		connection = "connection = connection.s3.lake"
	}
	return connections + block(`pipeline "p"`, `input "stdin" "in" {}`, block(`output "`+kind+`" "out"`, append(settings, connection)...))
}

func s3(settings ...string) string {
	return block(`connection "s3" "c"`, append(settings, `bucket = "b"`)...)
}

func env(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1], true
			}
		}
		return "", false
	}
}

func load(t testing.TB, text string, opts schema.Options) (*schema.Config, hcl.Diagnostics) {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFile(t, filepath.Join(dir, "main.hcl"), text)
	if opts.Env == nil {
		opts.Env = env()
	}
	return schema.Load(dir, opts)
}

func printed(c *schema.Config, diags hcl.Diagnostics) string {
	var out strings.Builder
	c.WriteDiagnostics(&out, diags, false)
	return strings.ReplaceAll(out.String(), c.Dir+"/", "")
}

func mustLoad(t testing.TB, text string, opts schema.Options) *schema.Config {
	t.Helper()
	c, diags := load(t, text, opts)
	if len(diags) > 0 {
		t.Fatalf("%s\nin:\n%s", printed(c, diags), text)
	}
	return c
}

// wantOneError fails unless text has exactly one error, which says want.
func wantOneError(t *testing.T, text string, opts schema.Options, want string) {
	t.Helper()
	c, diags := load(t, text, opts)
	if got := printed(c, diags); len(diags) != 1 || !strings.Contains(got, want) {
		t.Errorf("want one error with %q, got %d:\n%.2000s\nin:\n%.2000s", want, len(diags), got, text)
	}
}

func setting(t *testing.T, b *schema.Block, name string) schema.Setting {
	t.Helper()
	for _, s := range b.Settings() {
		if s.Name == name {
			return s
		}
	}
	t.Fatalf("%s has no setting %s", b.Address(), name)
	return schema.Setting{}
}
