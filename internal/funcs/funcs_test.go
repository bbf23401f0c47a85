package funcs_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kayak/internal/funcs"
)

func eval(t *testing.T, text string) (cty.Value, hcl.Diagnostics) {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return expr.Value(&hcl.EvalContext{Functions: funcs.All(), Variables: map[string]cty.Value{
		"secret": cty.StringVal("s").Mark("secret"),
		"unread": cty.UnknownVal(cty.String).Mark("secret"),
	}})
}

func TestFunctionsMeanWhatTheyDoInTerraform(t *testing.T) {
	for _, claim := range []string{
		`length("héllo") == 5 && length({a = 1, b = secret}) == 2 && length([1]) == 1`,
		`coalesce("", null, "b") == "b" && coalesce(1, "x") == "1"`,
		`lookup({a = 1}, "b", null) == null && lookup(tomap({a = "x"}), "a") == "x" && lookup({a = 1, b = secret}, "a", 2) == 1`,
		`replace("a.b", ".", "/") == "a/b" && replace("ab12", "/([a-z]+)\\d+/", "$1") == "ab" && replace("a/b", "/", "-") == "a-b"`,
		`index(["a", "b"], "b") == 1 && one([]) == null && one(toset(["a"])) == "a" && sum([1, "2.5"]) == 3.5`,
		`alltrue([]) && alltrue([true, "true"]) && !alltrue([true, null]) && anytrue([false, true]) && !anytrue([])`,
		`startswith("abc", "ab") && !startswith("abc", "bc") && endswith("abc", "bc") && strcontains("abc", "b")`,
		`basename("a/b.c") == "b.c" && dirname("a/b.c") == "a" && urlencode("a b/") == "a+b%2F"`,
		`base64encode("hi") == "aGk=" && base64decode("aGk=") == "hi"`,
		`sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`,
		`md5("abc") == "900150983cd24fb0d6963f7d28e17f72" && sha1("abc") == "a9993e364706816aba3e25717850c26c9cd0d89d"`,
		`format("%05d %%10000", 7) == "00007 %10000" && indent(2, "a\nb") == "a\n  b" && formatlist("<%s>", ["a"])[0] == "<a>"`,
		`length(setproduct(["a", "b"], [1, 2, 3])) == 6 && jsondecode("{\"a\": [1]}").a[0] == 1`,
		`length(toset(["a", "a"])) == 1 && length(toset([])) == 0 && tolist([1, "a"])[0] == "1" && tolist([null])[0] == null && toset(null) == null`,
		`formatdate("YYYY", timeadd("2026-12-31T23:00:00Z", "1h")) == "2027"`,
	} {
		if v, diags := eval(t, claim); diags.HasErrors() || !v.RawEquals(cty.True) {
			t.Errorf("%s gave %#v, %v", claim, v, diags)
		}
	}
}

func TestFunctionsRefuseBadArguments(t *testing.T) {
	for text, want := range map[string]string{
		`lookup({a = 1}, "b")`:     "no key",
		`lookup([1], "0", 1)`:      "a map is required",
		`index(["a"], "b")`:        "does not hold",
		`one([1, 2])`:              "more than one",
		`one("a")`:                 "a list is required",
		`sum([1, null])`:           "holds a null",
		`coalesce("", null)`:       "no non-null",
		`base64decode("/w==")`:     "not UTF-8",
		`format("%999999999d", 1)`: "above 9999",
		`indent(-1, "a")`:          "from 0 to",
		`setproduct(range(999), range(999), range(999))`:  "more than 100000",
		`jsondecode("` + strings.Repeat("[", 9999) + `")`: "100 deep",
	} {
		if _, diags := eval(t, text); !diags.HasErrors() || !strings.Contains(diags.Error(), want) {
			t.Errorf("%.60s: want %q, got %v", text, want, diags)
		}
	}
}

func TestMarksSurviveFunctions(t *testing.T) {
	for _, text := range []string{
		`length(X)`, `coalesce("", X)`, `lookup({a = X}, "a")`, `lookup({}, "a", X)`, `lookup({s = 1}, X)`, `replace("a", "a", X)`, `one([X])`,
		`sha256(X)`, `base64encode(X)`, `format("%s", X)`, `format(X)`, `indent(1, X)`, `jsondecode("\"${X}\"")`, `tostring(X)`, `join("", [X])`,
	} {
		for _, name := range []string{"secret", "unread"} {
			text := strings.ReplaceAll(text, "X", name)
			if v, diags := eval(t, text); diags.HasErrors() || !v.IsMarked() {
				t.Errorf("%s gave %#v, %v", text, v, diags)
			}
		}
	}
}
