package rowexpr_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"kayak/internal/funcs"
	"kayak/internal/testkit"
)

var expressions = flag.Int("expressions", 2500, "how many random expressions to compare with HCL's evaluator")

// grammar spells random expressions. A capital in angle brackets is a string,
// number, bool or time, or anything at all.
var grammar = map[string][]string{
	"<S>": {
		`row.s`, `row.s`, `row.t`, `row.in.s`, `"info"`, `"é"`, `""`, `"5"`, `"true"`, `var.env`,
		`lower(<S>)`, `upper(<S>)`, `trimspace(<S>)`, `tostring(<A>)`, `sha256(<S>)`, `title(<S>)`, `substr(<S>, 1, 2)`,
		`"<${<A>}${<S>}"`, `"${<S>}"`, `"$${a}%{if <B>}b%{endif}"`, `(<B> ? <S> : <S>)`, `coalesce(<S>, <S>)`, `try(<S>, <S>)`,
		`regex("[a-z]+", <S>)`, `regex("^(?P<a>.)(?P<b>n)?", <S>).a`, `regex("^(?P<a>.)(?P<b>n)?", <S>).b`, `regex("(.)(.)", <S>)[1]`,
		`replace(<S>, "e", "")`, `replace(<S>, "", "-")`, `replace(<S>, "/(n)|x/", "$${1}e")`, `parsetime(<T>)`, `parsetime(<N>, "unix_ms")`,
		`formatdate("YYYY-MM-DD", parsetime(<T>))`, `formatdate("DD hh", parsetime(<T>))`, `formatdate("AA", <T>)`,
		`formatdate("EEE mm ZZZZ", <T>)`, `formatdate("ss", <T>)`, `join("", [for c in [<S>, <S>] : upper(c) if c != ""])`,
	},
	"<N>": {
		`row.n`, `row.n`, `row.m`, `0`, `5`, `1.5`, `-1`, `(0.1 + 0.2)`, `pow(0.1, 1)`, `9007199254740993`,
		`(<N> + <N>)`, `(<N> - <N>)`, `(<N> * <N>)`, `(<N> % <N>)`, `-<N>`, `tonumber(<A>)`, `length(<S>)`, `(<B> ? <N> : <N>)`, `coalesce(<N>, <N>)`,
	},
	"<B>": {
		`row.b`, `row.b`, `true`, `false`, `(<S> == <S>)`, `(<S> != <S>)`, `(<N> == <N>)`, `(<A> == <A>)`, `(<A> != null)`,
		`(<N> < <N>)`, `(<N> <= <N>)`, `(<N> > <N>)`, `(<N> >= <N>)`, `(<B> && <B>)`, `(<B> || <B>)`, `!<B>`, `can(<A>)`, `can(regex("^i", <S>))`,
		`startswith(<S>, <S>)`, `endswith(<S>, <S>)`, `strcontains(<S>, <S>)`, `contains(["info", "é", "5"], <A>)`, `contains(var.levels, <S>)`,
	},
	"<T>": {`row.ts`, `row.ts`, `row.ts`, `parsetime(<T>)`},
	"<A>": {
		`<S>`, `<N>`, `<B>`, `null`, `row.x`, `row.x`, `(<B> ? <A> : <A>)`, `(<B> ? <A> : null)`, `coalesce(<A>, <A>)`, `try(<A>, <A>)`,
		`[<A>, <A>]`, `{ b = <A>, a = <A> }`, `jsondecode(<S>)`, `regex("(?P<z>.)(?P<a>x)?", <S>)`, `regex("(.)", <S>)`,
	},
}

var (
	placeholder = regexp.MustCompile(`<[A-Z]>`)
	texts       = []string{
		`"info"`, `"\u0069nfo"`, `"error"`, `" INFO "`, `""`, `"é"`, `"e\u0301"`, "\"e\u0301\"", `"\u0301n"`, `"İß"`, `"a\"b\n\/"`, `"🛶"`, `"\ud83d\udef6"`,
		`"5"`, `"05"`, `"1.50"`, `"-0"`, `"1e2"`, `"true"`, `"null"`, `"{\"k\": [1.0, \"v\"]}"`,
	}
	numbers = []string{
		`0`, `-0`, `0.0`, `5`, `5.0`, `5e0`, `-1`, `1.5`, `1.50`, `0.3`, `0.1`, `10`, `100`, `999999999999999999`, `9999999999999999999`,
		`9007199254740993`, `9007199254740992`, `0.30000000000000001`, `1796083200123`,
	}
	times = []string{
		`"2026-12-01T00:00:00Z"`, `"2026-12-01T23:59:59.999Z"`, `"2026-12-01T23:59:01Z"`, `"2026-12-01T11:07:01Z"`, `"2026-12-02T00:30:00+01:00"`,
		`"2026-12-01T1:02:03.4Z"`, `"2026-12-01T01:02:03,4Z"`, `"2026-02-30T00:00:00Z"`, `"1969-12-31T23:00:00Z"`, `"1970-01-01T01:00:00Z"`,
		`"01/Dec/2026:23:30:00 -0100"`, `1796083200`, `1796083200.50`, `"1796083200123"`, `1.7960832e9`,
	}
	anything = [][]string{texts, numbers, {`true`, `false`}, {`null`, ``}, {`[]`, `[1,"a"]`, `{}`, `{"a":1}`}}
)

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func randomExpression(r *rand.Rand, kind string, depth int) string {
	if r.IntN(15) == 0 {
		kind = "<A>"
	}
	rule := pick(r, grammar[kind])
	for depth <= 0 && placeholder.MatchString(rule) {
		rule = pick(r, grammar[kind])
	}
	return placeholder.ReplaceAllStringFunc(rule, func(kind string) string { return randomExpression(r, kind, depth-1-r.IntN(2)) })
}

// randomRow returns a row, and the same with null for each field that it lacks.
func randomRow(r *rand.Rand) (row, filled string) {
	var has, all []string
	for _, f := range []struct {
		layout string
		usual  []string
	}{
		{`"s":%s`, texts}, {`"t": %s`, texts}, {`"in":{"s":%s}`, texts}, {`"\u006e":%s`, numbers}, {`"m":%s`, numbers},
		{`"b":%s`, anything[2]}, {`"ts":%s`, times}, {`"x":%s`, pick(r, anything)},
	} {
		v := pick(r, f.usual)
		if r.IntN(8) == 0 {
			v = pick(r, pick(r, anything))
		}
		if v == "" {
			v = "null"
		} else {
			has = append(has, fmt.Sprintf(f.layout, v))
		}
		all = append(all, fmt.Sprintf(f.layout, v))
	}
	return "{" + strings.Join(has, ",") + "}", "{" + strings.Join(all, ",") + "}"
}

// byHCL evaluates text as it is written, on the whole row, with none of this package.
func byHCL(ctx *hcl.EvalContext, e hcl.Expression, row cty.Value) (result string, ok bool) {
	ctx.Variables["row"] = row
	v, diags := e.Value(ctx)
	if diags.HasErrors() {
		return diags.Error(), false
	}
	data, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	return string(data), err == nil
}

// meaning spells JSON so that only its value counts. Text is in normal form, as
// a copy need not be, and numbers have the digits that are free of HCL's binary error.
func meaning(t *testing.T, text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var v any
	testkit.Must(t, decoder.Decode(&v))
	var walk func(v any) any
	walk = func(v any) any {
		switch v := v.(type) {
		case json.Number:
			n := cty.MustParseNumberVal(string(v)).AsBigFloat()
			return n.Add(n, new(big.Float)).Text('g', 90)
		case string:
			return fmt.Sprintf("%q", cty.NormalizeString(v))
		case []any:
			for i := range v {
				v[i] = walk(v[i])
			}
		case map[string]any:
			for key := range v {
				v[key] = walk(v[key])
			}
		}
		return v
	}
	return fmt.Sprint(walk(v))
}

func TestEveryExpressionMeansWhatItDoesToHCL(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 6))
	rows, values := make([]string, 400), make([]cty.Value, 400)
	for i := range rows {
		var filled string
		var err error
		rows[i], filled = randomRow(r)
		values[i], err = stdlib.JSONDecode(cty.StringVal(filled))
		testkit.Must(t, err)
	}
	ctx := &hcl.EvalContext{Functions: funcs.All(), Variables: map[string]cty.Value{"var": variables["var"]}}
	var agreed, failed int
	for range *expressions {
		text := randomExpression(r, pick(r, []string{"<S>", "<N>", "<B>", "<B>", "<A>"}), 1+r.IntN(3))
		e, diags := bind(text)
		if diags.HasErrors() {
			continue
		}
		plain, _ := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		evaluate := compile(e)
		for range 20 {
			i := r.IntN(len(rows))
			got, err := evaluate(rows[i])
			switch want, ok := byHCL(ctx, plain, values[i]); {
			case ok != (err == nil) || ok && meaning(t, got) != meaning(t, want):
				t.Fatalf("%s\non %s\nis %s (%v), and to HCL %s", text, rows[i], got, err, want)
			case ok:
				agreed++
			default:
				failed++
			}
		}
	}
	if agreed < 8**expressions || failed < *expressions {
		t.Errorf("too few cases: %d with a value and %d without", agreed, failed)
	}
}

func TestTheTextOfAnExpressionMeansTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 6))
	for range 1000 {
		text := randomExpression(r, "<A>", 4)
		e, diags := bind(text)
		if diags.HasErrors() || strings.Contains(text, "pow") { // a float64 is shown by its shortest spelling
			continue
		}
		was, now := compile(e), compile(mustBind(t, e.String()))
		for range 5 {
			row, _ := randomRow(r)
			want, wantErr := was(row)
			if got, err := now(row); (err == nil) != (wantErr == nil) || err == nil && meaning(t, got) != meaning(t, want) {
				t.Fatalf("%s\nis shown as %s\nwhich on %s\nis %s (%v), and not %s (%v)", text, e, row, got, err, want, wantErr)
			}
		}
	}
}
