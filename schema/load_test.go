package schema_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"kayak/internal/column"
	"kayak/internal/rowexpr"
	"kayak/internal/secret"
	"kayak/internal/testkit"
	"kayak/schema"
)

var keys = schema.Options{Env: env("KEY_ID", "id-from-env", "KEY_SECRET", "secret-from-env")}

// every returns declarations that use each kind of block and nearly every setting.
func every(t testing.TB) string { return testkit.ReadFile(t, "testdata/every/main.hcl") }

func TestSettingsReachTheirFields(t *testing.T) {
	c := mustLoad(t, every(t), keys)
	disk := &schema.FileConnection{Root: c.Dir + "/data"}
	lake := &schema.S3Connection{
		Bucket: "events", Region: "eu-west-1", Endpoint: "http://localhost:9000", AllowHTTP: true,
		AccessKeyID: secret.New("id-from-env"), SecretAccessKey: secret.New("secret-from-env"),
	}
	want := &schema.Pipeline{
		Inputs: []schema.Input{
			&schema.FileInput{Path: "/var/log/**/*.log", Exclude: []string{"*.gz"}, ReadStrategy: "latest",
				Format: "text", Charset: "windows-1252", Delimiter: ",", HasHeader: true, Multiline: &schema.Multiline{Start: `^\S`, TimeoutSecs: 0.5}},
			&schema.HTTPInput{
				Listen: ":8080", Path: "/orders", Token: secret.New("literal-token"), HMACSecret: secret.New("literal-hmac"),
				SignatureHeader: "X-Signature", MaxRequestBytes: 1024, IdempotencyHeader: "X-Id", IdempotencyWindowSecs: 60,
			},
		},
		Outputs: []schema.Output{
			&schema.S3Output{
				Connection: lake, Prefix: "orders-dev",
				Format: "parquet", Compression: "snappy", Delimiter: ",", HasHeader: true, EscapeFormulas: true, Columns: []column.Column{
					{Name: "ts", Type: column.Type{Kind: column.Timestamp}},
					{Name: "amount", Type: column.Type{Kind: column.Decimal, Precision: 12, Scale: 2}},
				},
				MaxOpenParts: 100, UniqueNames: true, MaxBacklogBytes: 1e6, Rotate: &schema.Rotate{MaxRows: 1000, MaxBytes: 4096, IntervalSecs: 300},
			},
			&schema.RollingFileOutput{Connection: disk, Path: "orders.log", Format: "ndjson", FirstLine: "orders", MaxBackupFiles: 3},
		},
	}
	got := c.Pipeline("orders")
	opts := cmp.Options{cmpopts.IgnoreTypes(schema.Block{}), cmpopts.IgnoreUnexported(schema.Parts{}), cmpopts.EquateComparable(secret.Value{}, rowexpr.Expr{})}
	if diff := cmp.Diff(want.Inputs, got.Inputs, opts) + cmp.Diff(want.Outputs, got.Outputs, opts); diff != "" {
		t.Error(diff)
	}
	if to, _ := got.Outputs[0].Target(); to != c.Connection("connection.s3.lake") {
		t.Error("the output does not share the declared connection")
	}
	if _, path := c.Pipeline(`team["red"]`).Outputs[0].Target(); path != "r" {
		t.Errorf("each.value gave %q", path)
	}
	if c.Pipeline("team") != nil || c.Connection("connection.s3.disk") != nil {
		t.Error("found what is not declared")
	}
	if b := got.Outputs[0].Header(); b.At("rotate.max_rows").Start.Line != 63 || b.At("delimiter") != b.Range {
		t.Errorf("wrong ranges: %v, %v", b.At("rotate.max_rows"), b.At("delimiter"))
	}
}

func TestEachMisspellingIsOneErrorWithASuggestion(t *testing.T) {
	text := every(t)
	words := map[string]string{
		"key":        `(?m)^ +([a-z_]+) += `,
		"block":      `(?m)^ *([a-z]+) (?:"\w+" )*\{$`,
		"kind":       `(?m)^ *\w+ "(\w+)" "`,
		"enum":       `(?:format|read_strategy|compression|encoding|ts) += "([\w-]+)"`,
		"type":       `type += (\w+)`,
		"function":   `[ (]([a-z]+)\(`,
		"root":       `\b(var|local|each|path|connection)\.\w`,
		"name":       `\b(?:var|local|each|path|connection\.\w+|to   = pipeline)\.(\w+)`,
		"connection": `connection\.(\w+)\.`,
	}
	for what, pattern := range words {
		matches := regexp.MustCompile(pattern).FindAllStringSubmatchIndex(text, -1)
		if len(matches) == 0 {
			t.Errorf("the sample has no %s", what)
		}
		for _, m := range matches {
			word := text[m[2]:m[3]]
			if what == "key" && (word == "folder" || word == "teams") {
				continue // a local may have any name
			}
			wrong := word[:2] + "q" + word[2:]
			c, diags := load(t, text[:m[2]]+wrong+text[m[3]:], keys)
			got := printed(c, diags)
			line := fmt.Sprintf("on main.hcl line %d", 1+strings.Count(text[:m[2]], "\n"))
			suggestion := regexp.MustCompile(`Did you mean "[\w.]*` + word + `[\w.]*"\?`)
			if len(diags) != 1 || !strings.Contains(got, line) || !strings.Contains(got, wrong) || !suggestion.MatchString(got) {
				t.Errorf("%s %s, misspelt %s:\n%s", what, word, line, got)
			}
		}
	}
}

func TestErrorsComeAllAtOnce(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFile(t, filepath.Join(dir, "a.hcl"), "connection \"file\" \"local\" {\n  root = \"data\n}\n")
	testkit.WriteFile(t, filepath.Join(dir, "b.hcl"), `pipeline "p" {
  for_each = toset(["a", "b"])
  input "file" "app" {
    pth = "app.log" # old password
  }
  output "file" "disk" {
    connection = connection.file.local
    path       = "../out"
    format     = "cvs"
  }
}
`)
	const want = `Error: Unterminated string

  on a.hcl line 2:
   2:   root = "data
                    ^

Close the string with " on the same line. For a line break, write \n or use a heredoc.

Error: Unknown setting

  on b.hcl line 4, in pipeline "p":
   4:     pth = "***" # ***
          ^^^

There is no setting named "pth" here. Did you mean "path"?

Error: Invalid path

  on b.hcl line 8, in pipeline "p":
   8:     path       = "../out"
          ^^^^^^^^^^^^^^^^^^^^^

"../out" has a ".." element: write it without one.

Error: Invalid format

  on b.hcl line 9, in pipeline "p":
   9:     format     = "cvs"
                       ^^^^^

format cannot be "cvs". Did you mean "csv"?

`
	if diff := cmp.Diff(want, printed(schema.Load(dir, keys))); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkLoad(b *testing.B) {
	const n = 1000
	body := func(name string) string {
		return block(`input "file" "app"`, `path = "/var/log/`+name+`/*.ndjson"`) +
			block(`output "file" "disk"`, "connection = connection.file.local", `path = "`+name+`"`, block("rotate", "max_rows = 100000", "interval_secs = 3600"))
	}
	var written strings.Builder
	for i := range n {
		written.WriteString(block(fmt.Sprintf(`pipeline "p%d"`, i), body(fmt.Sprint("p", i))))
	}
	for name, text := range map[string]string{
		"formatted":  string(hclwrite.Format([]byte(written.String()))),
		"unindented": written.String(),
		"for_each":   block(`pipeline "p"`, fmt.Sprintf(`for_each = toset([for i in range(%d) : "p${i}"])`, n), body("${each.key}")),
	} {
		dir := mustLoad(b, connections+text, schema.Options{}).Dir
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if c, _ := schema.Load(dir, schema.Options{}); len(c.Pipelines) != n {
					b.Fatalf("loaded %d pipelines", len(c.Pipelines))
				}
			}
		})
	}
}
