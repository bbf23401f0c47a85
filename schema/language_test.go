package schema_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kayak/internal/testkit"
	"kayak/schema"
)

func root(expr string) string { return block(`connection "file" "c"`, "root = "+expr) }

func rootOf(c *schema.Config) string {
	return c.Connection("connection.file.c").(*schema.FileConnection).Root
}

func TestVariablesTakeTheValueThatWins(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "a.hcl"), filepath.Join(t.TempDir(), "b.hcl")
	testkit.WriteFile(t, first, `v = "first"`)
	testkit.WriteFile(t, second, `v = "second"`)
	e := env("KAYAK_VAR_v", "env", "KAYAK_VAR_other", "x")
	for want, opts := range map[string]schema.Options{
		"default": {},
		"env":     {Env: e},
		"second":  {Env: e, VarFiles: []string{first, second}},
		"a=[b]":   {Env: e, VarFiles: []string{first}, Vars: []string{"v=x", "v=a=[b]"}},
	} {
		if got := rootOf(mustLoad(t, root("var.v")+`variable "v" { default = "default" }`, opts)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	text := root(`"${var.v.a[0] + 1}${var.v.b}"`) + `variable "v" { type = object({ a = list(number), b = optional(string, "x") }) }`
	if got := rootOf(mustLoad(t, text, schema.Options{Vars: []string{`v={ a = ["1"] }`}})); got != "2x" {
		t.Errorf("got %q", got)
	}
}

func TestWrongVariablesAreRefusedOnce(t *testing.T) {
	text := root(`"d${var.count}"`) + block(`variable "count"`, "type = number", block("validation", "condition = var.count > 0", `error_message = "Not ${var.count}."`))
	for arg, want := range map[string]string{"count=x": "does not fit the type number", "count=-1": "Not -1.", "cuont=1": `Did you mean "count"?`} {
		wantOneError(t, text, schema.Options{Vars: []string{arg}}, want)
	}
	wantOneError(t, text, schema.Options{NoSecrets: true}, "--var count=VALUE")
	wantOneError(t, text, schema.Options{VarFiles: []string{"missing.hcl"}}, "Cannot read missing.hcl")
	wantOneError(t, `variable "v" { default = upper("a") }`, schema.Options{}, "belong in locals")
	if c := mustLoad(t, text, schema.Options{UnsetVars: true}); c.Connections[0].Header().Known("root") {
		t.Error("a root made of an unset variable is known")
	}
}

func TestLocalsComeInAnyOrder(t *testing.T) {
	text := root("local.a") + block("locals", `a = "${local.b}a"`) + block("locals", `b = upper(local.c)`, `c = "c"`)
	if got := rootOf(mustLoad(t, text, schema.Options{})); got != "Ca" {
		t.Errorf("got %q", got)
	}
	for text, want := range map[string]string{
		root("local.a") + block("locals", "a = local.b", "b = local.c", "c = local.b"): "local.b -> local.c -> local.b",
		root("local.a") + block("locals", "a = 1") + block("locals", "a = 2"):          "Duplicate local",
		block("locals", `unused = true ? 1 : local.missing`):                           "Unknown local",
		block("locals", `a = try(uper("a"), 1)`):                                       "Unknown function",
		block("locals", `a = each.key`):                                                "No for_each",
		block("locals", `a = var`):                                                     "var.NAME",
	} {
		wantOneError(t, text, schema.Options{}, want)
	}
}

func pipeline(label, forEach string) string {
	if forEach != "" {
		forEach = "for_each = " + forEach
	}
	return block(`pipeline "`+label+`"`, forEach, fileInput, fileOutput)
}

func TestForEachNamesItsInstances(t *testing.T) {
	c := mustLoad(t, connections+pipeline("a", `toset(["y", "x \"$${1}"])`)+pipeline("b", "{}")+pipeline("c", "toset([])"), schema.Options{})
	if len(c.Pipelines) != 2 || c.Pipelines[0].Name != `a["x \"$${1}"]` || c.Pipelines[1].Address() != `pipeline.a["y"]` {
		t.Errorf("got %v", c.Pipelines)
	}
	for forEach, want := range map[string]string{
		`["a"]`: "toset", `null`: "toset", `toset([1])`: "only strings", `toset(["a\n"])`: "control character",
		`{ for p in setproduct(range(200), range(51)) : join("-", p) => 1 }`: "limit is 10000",
	} {
		wantOneError(t, connections+pipeline("a", forEach), schema.Options{}, want)
	}
	wantOneError(t, pipeline("a", "{}"), schema.Options{}, "Unknown connection")
}

func moved(ends ...string) (text string) {
	for pair := range slices.Chunk(ends, 2) {
		text += block("moved", "from = pipeline."+pair[0], "to = pipeline."+pair[1])
	}
	return text
}

func TestMovesLeadToDeclaredPipelines(t *testing.T) {
	declared := connections + pipeline("one", "") + pipeline("many", `toset(["x", "y"])`) + pipeline("none", "{}")
	for text, want := range map[string]string{
		moved("a", "one"):                            `a>one`,
		moved("b", "one", "a", "b"):                  `a>one b>one`,
		moved("a", "many"):                           `a["x"]>many["x"] a["y"]>many["y"]`,
		moved("a", "none"):                           ``,
		moved("many", `many["x"]`):                   `many>many["x"]`,
		moved(`one["k"]`, "one"):                     `one["k"]>one`,
		moved(`many["z"]`, `many["x"]`):              `many["z"]>many["x"]`,
		moved("a", "many", `a["x"]`, "one"):          `a["x"]>one a["y"]>many["y"]`,
		moved("a", "many", `many["z"]`, `many["x"]`): `a["x"]>many["x"] a["y"]>many["y"] a["z"]>many["x"] many["z"]>many["x"]`,
	} {
		var got []string
		for _, m := range mustLoad(t, declared+text, schema.Options{}).Moves {
			got = append(got, m.From+">"+m.To)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gave %v", text, got)
		}
	}
	for text, want := range map[string]string{
		moved("one", "many"):                              "still declared",
		moved("many", "one"):                              "still declared",
		moved("a", "b", "b", "c"):                         "No pipeline is named c",
		moved("a", `many["z"]`):                           `Did you mean "many[\"x\"]"?`,
		moved("a", "b", "b", "c", "c", "a"):               "Cycle",
		moved("a", "a"):                                   "Cycle",
		moved("a", "one", "a", "many"):                    "Ambiguous",
		moved("a", "one", "b", "one"):                     "Ambiguous",
		block("moved", `from = "a"`, "to = pipeline.one"): "without quotes",
		block("moved", "to = pipeline.one"):               "Missing setting from",
	} {
		wantOneError(t, declared+text, schema.Options{}, want)
	}
}

func TestOnlyEvaluatedSettingsMakePipelinesDiffer(t *testing.T) {
	other := block(`output "s3" "o"`, "connection = connection.s3.c", "rotate { max_rows = 1 }")
	base := connections + s3(`access_key_id = "id"`, "secret_access_key = KEY") + block(`pipeline "p"`, fileInput, fileOutput, other)
	loadWith := func(key, old, replacement string) *schema.Pipeline {
		if !strings.Contains(base, old) {
			t.Fatalf("no %q to replace", old)
		}
		return mustLoad(t, strings.Replace(base, old, replacement, 1), schema.Options{Env: env("KEY", key)}).Pipelines[0]
	}
	p := loadWith("one", "", "")
	for _, c := range []struct {
		old, replacement string
		equal            bool
	}{
		{`path = "out"`, "# a comment\n  path   =   lower(\"OUT\")", true},
		{`path = "out"`, "path = \"out\"\nformat = \"ndjson\"\ncompression = \"none\"\nunique_names = false\nrotate {}", true},
		{fileInput, block(`input "file" "app"`, `path = "app.log"`, "exclude = []"), true},
		{fileOutput + "\n" + other, other + fileOutput, true},
		{`bucket = "events"`, `bucket = "unused"`, true},
		{`pipeline "p"`, `pipeline "q"`, true},
		{`path = "out"`, `path = "other"`, false},
		{`max_rows = 1`, `max_rows = 2`, false},
		{`root = "data"`, `root = "other"`, false},
		{`"disk"`, `"other"`, false},
		{other, "", false},
	} {
		if q := loadWith("one", c.old, c.replacement); p.Equal(q) != c.equal || q.Equal(p) != c.equal {
			t.Errorf("with %q, want equal = %v", c.replacement, c.equal)
		}
	}
	if p.Equal(loadWith("two", "", "")) {
		t.Error("a changed secret changes nothing")
	}

	var got []string
	for _, s := range p.Outputs[1].Header().Settings() {
		got = append(got, fmt.Sprint(s.Name, "=", s.Value, map[bool]string{false: "!"}[s.Default]))
	}
	const want = `connection=connection.s3.c! prefix="" format="ndjson" compression="none" columns=null delimiter="," header=true escape_formulas=true ` +
		`partition_by=null max_open_parts=100 unique_names=false max_backlog_bytes=10737418240 ` +
		`storage_class=null server_side_encryption=null kms_key_id=null rotate.max_rows=1! rotate.max_bytes=0 rotate.interval_secs=0`
	if strings.Join(got, " ") != want {
		t.Errorf("got %v", got)
	}
}

func TestLimitsAreRefused(t *testing.T) {
	const n = 20_000
	doubling := []string{`a0 = "0123456789"`}
	for i := range 64 {
		doubling = append(doubling, fmt.Sprintf(`a%d = "${local.a%d}${local.a%[2]d}"`, i+1, i))
	}
	for text, want := range map[string]string{
		root(strings.Repeat("(", n)):                                  "Nesting too deep",
		root(strings.Repeat("(]", n)):                                 "Nesting too deep",
		root(strings.Repeat(`"${`, n)):                                "Nesting too deep",
		strings.Repeat("a {\n", n):                                    "Nesting too deep",
		root(strings.Repeat("!", n) + "true"):                         "too long",
		root("(" + strings.Repeat("1+\n", n) + "1)"):                  "too long",
		root("{for a in b : a => " + strings.Repeat("-\n", n) + "1}"): "too long",
		root(`"` + strings.Repeat("%{if true}", n) + `"`):             "too long",
		root("local.a" + strings.Repeat("[*]", n)):                    "too long",
		root("1e999999999"):                                           "out of range",
		strings.Repeat(" ", 4<<20+1):                                  "limit of 4 MiB",
		block("locals", doubling...):                                  "Value too large",
		block("locals", "r = range(1000)", "a = [for a in local.r : [for b in local.r : [for c in local.r : 1]]][0][0][0]"): "Too many steps",
	} {
		wantOneError(t, text, schema.Options{}, want)
	}
	mustLoad(t, root(strings.Repeat("(", 98)+`"a"`+strings.Repeat(")", 98))+block("locals", "a = ["+strings.Repeat("-1, ", n)+"]"), schema.Options{})
}
