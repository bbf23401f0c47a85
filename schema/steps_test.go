package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"kayak/schema"
)

const stepValues = `
variable "level" { default = "debug" }
variable "key" {
  default   = "a-long-secret"
  sensitive = true
}
locals { both = { open = "x", shut = var.key } }
`

func withSteps(steps ...string) string {
	return stepValues + connections + block(`pipeline "p"`, fileInput, strings.Join(steps, "\n"), fileOutput)
}

func TestMistakesInStepsAreFoundAtLoad(t *testing.T) {
	for step, want := range map[string]string{
		`filter {}`:                                        "Missing setting where",
		`filter { where = null }`:                          "Missing setting where",
		`filter "a" { where = true }`:                      "Write it as filter { ... }",
		`filter { where = "row.a == 1" }`:                  "without quotes around it",
		`filter { where = rows.a == 1 }`:                   `Did you mean "row"?`,
		`filter { where = lowr(row.a) == "" }`:             `Did you mean "lower"?`,
		`filter { where = row.a == var.levl }`:             `Did you mean "level"?`,
		`filter { where = row.a > "x" }`:                   "a number is required",
		`filter { where = row.a == each.key }`:             "No for_each here",
		`map { set = { a = connection.file.local } }`:      "A connection is no value",
		`map { set = ["a"] }`:                              "It must be an object",
		`map { set = { a = 1, "a.b" = 2 } }`:               "It sets both a and a.b",
		`map { set = { a = 1, a = 2 } }`:                   "It sets both a and a",
		`map { drop = [row.user.email] }`:                  "name a field in quotes",
		`map { drop = ["row.user.email"] }`:                `write "user.email"`,
		`map { drop = ["user..email"] }`:                   "not the path of a field",
		`map { drop = ["items[0].price"] }`:                "goes on in each element",
		`map { drop = ["user.*"] }`:                        "no index or wildcard",
		`map { keep = [] }`:                                "It names no field",
		"map {\nset = { \"a.b\" = 1 }\ndrop = [\"a\"] \n}": "which this block sets",
	} {
		wantOneError(t, withSteps(step), schema.Options{}, want)
	}
}

func TestASecretInARowIsAnError(t *testing.T) {
	for _, value := range []string{`var.key`, `sha256("${var.key}${row.a}")`, `TOKEN`, `try(UNSET, row.a)`, `file("k")`, `sensitive(row.a)`, `local.both[row.a]`} {
		for _, opts := range []schema.Options{{Env: env("TOKEN", "a-long-secret")}, {NoSecrets: true}} {
			wantOneError(t, withSteps(`map { set = { a = `+value+` } }`), opts, "Sensitive value in set")
		}
	}
	mustLoad(t, withSteps(`map { set = { a = local.both.open } }`), schema.Options{})
}

func TestStepsAreCheckedWithoutTheirVariables(t *testing.T) {
	const unset = `variable "v" {}`
	opts := schema.Options{UnsetVars: true}
	mustLoad(t, unset+withSteps(`filter { where = row.a == var.v }`, `map { keep = var.v }`, `map { set = var.v }`), opts)
	wantOneError(t, unset+withSteps(`filter { where = lower(var.v, row.a) }`), opts, "Too many function arguments")
}

func TestMistakesInPartitionsAreFoundAtLoad(t *testing.T) {
	var many []string
	for i := range 30 {
		many = append(many, fmt.Sprintf("k%d = row.a", i))
	}
	for settings, want := range map[string]string{
		`partition_by = ["level"]`:                                                       "Write out an object",
		`partition_by = { (row.k) = 1 }`:                                                 "Write out an object",
		`partition_by = { "../a" = row.a }`:                                              "cannot name a partition",
		`partition_by = { _a = row.a }`:                                                  "cannot name a partition",
		`partition_by = { a = row.a, A = row.b }`:                                        "two partitions are named",
		`partition_by = { a = split("/", row.a) }`:                                       "must be a string, a number or a bool",
		`partition_by = { ` + strings.Join(many, ", ") + "}":                             "use fewer partitions",
		`max_open_parts = 0`:                                                             "must be above 0",
		"format = \"csv\"\ncolumns = { Day = \"date\" }\npartition_by = { day = row.d }": "also a declared column",
	} {
		c, diags := load(t, withOutput("file", `path = "out"`, settings), schema.Options{})
		if got := strings.ToLower(printed(c, diags)); len(diags) != 1 || !strings.Contains(got, strings.ToLower(want)) {
			t.Errorf("%s: want one error with %q, got:\n%s", settings, want, got)
		}
	}
	for settings, want := range map[string]bool{`null`: false, `{}`: false, `1 > 2 ? { a = row.a } : null`: false, `2 > 1 ? { a = row.a } : null`: true} {
		c := mustLoad(t, withOutput("file", `path = "out"`, "partition_by = "+settings), schema.Options{})
		if got := c.Pipelines[0].Outputs[0].(*schema.FileOutput).Partitioned(); got != want {
			t.Errorf("with partition_by = %s, Partitioned is %t", settings, got)
		}
	}
}

func TestOnlyWhatStepsMeanMakesPipelinesDiffer(t *testing.T) {
	const filter, set = `filter { where = row.level != var.level }`, `map { set = { a = 1, b = row.c } }`
	pipeline := func(vars []string, steps ...string) *schema.Pipeline {
		return mustLoad(t, withSteps(steps...), schema.Options{Vars: vars}).Pipelines[0]
	}
	base := pipeline(nil, filter, set)
	if !base.Equal(pipeline(nil, "# why\nfilter {\nwhere = (row[\"level\"] /* c */ !=\n\"debug\")\n}", "map {\nset = {\n\"a\" = 1.0\nb = row.c\n}\n}")) {
		t.Error("layout and comments count as a change")
	}
	for change, other := range map[string]*schema.Pipeline{
		"a variable":        pipeline([]string{"level=info"}, filter, set),
		"an operator":       pipeline(nil, strings.Replace(filter, "!=", "==", 1), set),
		"the steps' order":  pipeline(nil, set, filter),
		"the fields' order": pipeline(nil, filter, `map { set = { b = row.c, a = 1 } }`),
		"a step less":       pipeline(nil, filter),
	} {
		if base.Equal(other) {
			t.Errorf("%s is no change", change)
		}
	}
}
