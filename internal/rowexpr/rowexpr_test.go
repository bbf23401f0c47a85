package rowexpr_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func wantValues(t *testing.T, row string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got, err := compile(mustBind(t, text))(row); got != want || err != nil {
			t.Errorf("%s is %s (%v), want %s", text, got, err, want)
		}
	}
}

func TestAMissingFieldIsNullAtAnyDepth(t *testing.T) {
	wantValues(t, `{"user":{"name":"a"},"n":1,"items":[{"sku":"x"},{}],"k":"name","text":"{\"a\":1}"}`, map[string]string{
		`row.nope`:                                      `null`,
		`row.nope.deeper[3].still`:                      `null`,
		`row.n.inside`:                                  `null`,
		`row.items[0].sku`:                              `"x"`,
		`row.items.1.sku`:                               `null`,
		`row.items[2]`:                                  `null`,
		`row["user"][row.k]`:                            `"a"`,
		`row.nope[row.k].deeper`:                        `null`,
		`row.user[row.nope]`:                            `null`,
		`row.items[*].sku`:                              `["x",null]`,
		`row.nope[*].sku`:                               `[]`,
		`[for row in row.items : row.sku]`:              `["x",null]`,
		`jsondecode(row.text).b.c`:                      `null`,
		`jsondecode(row.text).a`:                        `1`,
		`try(split("/", row.k)[1], "none")`:             `"none"`,
		`source.headers["User-Agent"]`:                  `"curl"`,
		`lookup(source.headers, "User-Agent", "none")`:  `"curl"`,
		`[for h in ["User-Agent"] : source.headers[h]]`: `["curl"]`,
		`source.headers[row.nope]`:                      `null`,
		`contains(var.levels, row.nope)`:                `false`,
		`source.headers.nope`:                           `null`,
	})
	wantValues(t, `5`, map[string]string{`row.a`: `null`, `row + 1`: `6`})
}

func TestTheLastOfEqualKeysCounts(t *testing.T) {
	wantValues(t, "{\"a\":{\"x\":1},\"\\u0061\":{\"y\":2},\"e\u0301\":3}", map[string]string{
		`row.a.x`: `null`, `row.a.y`: `2`, `row["é"]`: `3`, `keys(row)`: `["a","é"]`, `lookup(row, "a")`: `{"y":2}`,
	})
}

func TestWhatIsOnlyCopiedKeepsItsBytes(t *testing.T) {
	const odd = `{"z": 1.10, "a":"e\u0301\/", "big":1e999999}`
	wantValues(t, `{"v":`+odd+`,"text":"{\"z\": 1.10,\n \"a\":\"\\u00e9\"}"}`, map[string]string{
		`row.v`:                               odd,
		`(row.v.big)`:                         `1e999999`,
		`"${row.v.a}"`:                        `"e\u0301\/"`,
		`{ z = row.v.z, a = [row.v.a, 1] }`:   `{"z":1.10,"a":["e\u0301\/",1]}`,
		`try(row.v.z, 0)`:                     `1.10`,
		`try(jsondecode(row.text), {})`:       `{"z":1.10,"a":"\u00e9"}`,
		`try(jsondecode(row.v.a), {})`:        `{}`,
		`regex("(?P<z>.)(?P<a>.)", row.text)`: `{"z":"{","a":"\""}`,
	})
}

func TestNoNumberIsRounded(t *testing.T) {
	long := "1" + strings.Repeat("23456789", 12)
	wantValues(t, `{"id":18446744073709551617,"a":0.1,"b":0.2,"ms":12.34,"c":100.01,"tiny":1.5e-300,"huge":1e300,"long":0.`+long+`}`, map[string]string{
		`row.id + 1`:            `18446744073709551618`,
		`row.id * row.id`:       `340282366920938463500268095579187314689`,
		`row.a + row.b`:         `0.3`,
		`row.ms * 1000`:         `12340`,
		`row.c - 100`:           `0.01`,
		`row.tiny * 2`:          `3e-300`,
		`-row.huge`:             `-1e300`,
		`coalesce(row.long, 0)`: `0.` + long,
		`pow(row.a, 1)`:         `0.1`,
	})
}

func TestAFailureNamesItsLineAndCause(t *testing.T) {
	row := fmt.Sprintf(`{"s":"abc","zero":0,"big":1e9999,"long":%s,"spelt":"1e999999999","deep":%s,"many":[%s0],"some":[%s0]}`,
		strings.Repeat("7", 101), strings.Repeat("[", 101)+strings.Repeat("]", 101), strings.Repeat("0,", 100_000), strings.Repeat("0,", 400))
	for text, want := range map[string]string{
		"[\n1,\nrow.n > 5]":         "main.hcl:9: Operation failed: Error during operation: argument must not be null (missing or null: row.n)",
		`regex("x", row.s)`:         "main.hcl:7: the pattern of regex does not match",
		`jsondecode(row.s)`:         "main.hcl:7: jsondecode: the text is not JSON",
		`parsetime(row.s)`:          "give its layout",
		`1 / row.zero`:              "infinite",
		`row.zero / row.zero`:       "main.hcl:7: ",
		`try(row.big + 1, 0)`:       "row.big: a number has more than 100 digits or an exponent past 999",
		`row.long + 1`:              "row.long: a number has more",
		`row.spelt + 1`:             "a number has more",
		`"${tonumber(row.spelt)}!"`: "a number has more",
		`format("%d", row.spelt)`:   "a number has more",
		`sum([1, row.spelt])`:       "a number has more",
		`ceil(row.spelt)`:           "a number has more",
		`var.levels[row.spelt]`:     "a number has more",
		`length(row.deep)`:          "nested more than 100 deep",
		`length(row.many)`:          "more than 100000 elements",
		`can([for a in row.some : [for b in row.some : 1]])`: "more than 100000 steps",
	} {
		if got, err := compile(mustBind(t, text))(row); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s is %.100s (%v), want an error with %q", text, got, err, want)
		}
	}
	wantValues(t, row, map[string]string{`format("%s", row.spelt)`: `"1e999999999"`, `row.some[row.spelt]`: `null`, `row.many[100000]`: `0`})
}

func TestWhatWouldFailForEveryRowIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`row.a + "x"`:                                       "a number is required",
		`row.a ? lower(row.b, 1) : ""`:                      "Too many function arguments",
		`row.a == 1 && !lower(row.b).c`:                     "does not have any indices",
		`[for x in row.a : upper([x])]`:                     "string required",
		`try(regex("(", row.a), null)`:                      "missing closing )",
		`regex("(?P<status>.)", row.a).stats`:               "does not identify",
		`replace(row.a, "/(/", "")`:                         "missing closing )",
		`formatdate("yyyy", row.a)`:                         "invalid date format verb",
		`can(parsetime(row.a, "%Y-%m-%d"))`:                 "no meaning in a layout",
		`jsondecode()`:                                      "Not enough function arguments",
		`try(jsondecode(), row.a)`:                          "Not enough function arguments",
		`try()`:                                             "at least one argument",
		`source.pth`:                                        "It has path, received_at, headers",
		`{ row.a = 1 }`:                                     "Ambiguous attribute key",
		`row.a == var.nope`:                                 "nope",
		`sha256("${var.key}${row.a}")`:                      "Sensitive value",
		`try(tonumber(var.key), row.a)`:                     "Sensitive value",
		`[for a in range(999) : [for b in range(999) : 1]]`: "Too many steps",
	} {
		if _, diags := bind(text); len(diags) == 0 || !strings.Contains(diags[len(diags)-1].Error(), want) {
			t.Errorf("%s gives %v, want %q", text, diags, want)
		}
	}
	wantValues(t, `{"k":"a"}`, map[string]string{
		`try(var.none[row.k], 1)`:                    `1`,
		`var.none == null ? 1 : var.none[row.k]`:     `1`,
		`var.none != null && var.none[row.k] == "x"`: `false`,
	})
}

func TestTheTextShowsValuesAndNoLayout(t *testing.T) {
	for text, want := range map[string]string{
		"(row[\"a\"] /* why */ ==\n  upper(var.env)) # note": `row.a == "PROD"`,
		`contains(var.levels, row["a b"][0])`:                `contains(tolist(["warn", "error"]), row["a b"][0])`,
		"{\n z = 1\n \"a.b\" = \"${var.env}-${row.a}\",\n}":  `{ z = 1, "a.b" = "prod-${row.a}" }`,
		`(row.a + 1) * (row.b * 2) - (row.c)`:                `(row.a + 1) * (row.b * 2) - row.c`,
		`(row.a[*].b)[0]`:                                    `(row.a[*].b)[0]`,
		`{for k, v in row: k => v... if v != null}`:          `{ for k, v in row : k => v ... if v != null }`,
		"<<-EOT\n  a ${row.a}\n  EOT":                        `"a ${row.a}\n"`,
	} {
		if got := mustBind(t, text).String(); got != want {
			t.Errorf("%s is shown as %s, want %s", text, got, want)
		}
	}
}

func TestWhatIsRememberedIsBounded(t *testing.T) {
	evaluate := compile(mustBind(t, `[strrev(row.s), formatdate("ss", parsetime(row.n))]`))
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heap()
	for i := range 40_000 {
		if _, err := evaluate(fmt.Sprintf(`{"s":"%060d","n":%d}`, i, 1796083200+i)); err != nil {
			t.Fatal(err)
		}
	}
	if grown := heap() - before; grown > 1500<<10 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	runtime.KeepAlive(evaluate)
}
