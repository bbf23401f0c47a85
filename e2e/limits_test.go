package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const mebibyte = 1 << 20

// list joins n copies of a format with commas, each given its number.
func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

func nest(n int, open, inner, end string) string {
	return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
}

// onEachSide runs a test at a size just within a limit, and at one far past it.
func onEachSide(t *testing.T, name string, under, over int, test func(t *testing.T, n int, fits bool)) {
	if testing.Short() {
		t.Skip("the sizes are large")
	}
	for _, n := range []int{under, over} {
		t.Run(fmt.Sprint(name, " ", n), func(t *testing.T) {
			t.Parallel()
			test(t, n, n == under)
		})
	}
}

func TestLimitsOfDeclarations(t *testing.T) {
	t.Parallel()
	local := func(expr string) string { return "locals { a = " + expr + " }\n" }
	for _, c := range []struct {
		name        string
		under, over int
		declare     func(n int) string
	}{
		{"file", 4*mebibyte - 1, 100 * mebibyte, func(n int) string { return strings.Repeat("#", n) }},
		{"nesting", 98, 1_000_000, func(n int) string { return local(nest(n, "[", "", "]")) }},
		{"operators", 999, 1_000_000, func(n int) string { return local("1" + strings.Repeat("+1", n)) }},
		{"local", 22, 60, func(n int) string {
			lines := []string{`locals { a0 = "x" }`}
			for i := range n {
				lines = append(lines, fmt.Sprintf(`locals { a%d = "${local.a%d}${local.a%[2]d}" }`, i+1, i))
			}
			return strings.Join(lines, "\n")
		}},
		{"steps", 98, 1000, func(n int) string {
			return local(fmt.Sprintf("[for a in range(%d) : [for b in range(%[1]d) : [for c in range(%[1]d) : c if false]]]", n))
		}},
		{"range", 1024, 1 << 40, func(n int) string { return local(fmt.Sprintf("range(%d)", n)) }},
		{"setproduct", 46, 1000, func(n int) string {
			return local(fmt.Sprintf("length(setproduct(range(%d), range(%[1]d), range(%[1]d)))", n))
		}},
		{"pipelines", 10_000, 100_000, func(n int) string { return tail("a", "for_each = {"+list(n, "k%d = 1")+"}\n", toDisk("out")) }},
		{"name", 128, mebibyte, func(n int) string { return tail(strings.Repeat("a", n), toDisk("out")) }},
		{"columns", 4096, 100_000, func(n int) string {
			return tail("a", toDisk("out", `format = "csv"`, "columns = {"+list(n, `c%d = "string"`)+"}"))
		}},
	} {
		onEachSide(t, c.name, c.under, c.over, func(t *testing.T, n int, fits bool) {
			if k := newProject(t, c.declare(n)).start("validate", "conf").within(512); fits {
				k.exits(0)
			} else if said := k.exits(1); !strings.Contains(said, "Error: ") || len(said) > 10_000 {
				t.Errorf("it said %.2000s", said)
			}
		})
	}
}

func TestLimitsOfRows(t *testing.T) {
	t.Parallel()
	numbers := func(n int) string { return `{"v":[` + list(n, "%d") + "]}\n" }
	for _, c := range []struct {
		name                string
		under, over         int
		reading, step, then string
		input               func(n int) string
		exit                int // past the limit, where 0 means that the row lands in another way
	}{
		{name: "row", under: 16 * mebibyte, over: 300 * mebibyte, exit: 3, then: `format = "parquet"`,
			input: func(n int) string { return `"` + strings.Repeat("x", n-2) + "\"\n" }},
		{name: "nesting", under: 1000, over: 5_000_000, exit: 3, then: `format = "parquet"`,
			input: func(n int) string { return nest(n, "[", "", "]") + "\n" }},
		{name: "CSV columns", under: 10_000, over: 1_000_000, exit: 1, reading: `format = "csv"`,
			input: func(n int) string { return strings.Repeat(list(n, "c%d")+"\n", 2) }},
		{name: "inferred columns", under: 4096, over: 1_000_000, then: `format = "parquet"`,
			input: func(n int) string { return "{" + list(n, `"c%d":1`) + "}\n" }},
		{name: "nested keys", under: 256, over: 1_000_000, then: `format = "parquet"`,
			input: func(n int) string { return `{"v":{` + list(n, `"c%d":1`) + "}}\n" }},
		{name: "inferred nesting", under: 32, over: 999, then: `format = "parquet"`,
			input: func(n int) string { return nest(n, `{"v":`, "1", "}") + "\n" }},
		{name: "elements", under: 99_000, over: 2_000_000, exit: 3, step: "length(reverse(row.v))", input: numbers},
		{name: "steps", under: 300, over: 50_000, exit: 3, step: "length([for a in row.v : [for b in row.v : b]])", input: numbers},
		{name: "computed nesting", under: 99, over: 999, exit: 3, step: "length(reverse(row.v))",
			input: func(n int) string { return `{"v":` + nest(n, "[", "", "]") + "}\n" }},
		{name: "exponent", under: 999, over: 999_999_999, exit: 3, step: "row.v * 2", input: func(n int) string { return fmt.Sprintf(`{"v":1e%d}`+"\n", n) }},
		{name: "digits", under: 100, over: 10_000_000, exit: 3, step: "row.v * 2", input: func(n int) string { return `{"v":` + strings.Repeat("1", n) + "}\n" }},
	} {
		onEachSide(t, c.name, c.under, c.over, func(t *testing.T, n int, fits bool) {
			declared := strings.Replace(tail("a", toDisk("out", c.then)), `{ path = "a.ndjson" }`, "{\npath = \"a.ndjson\"\n"+c.reading+"\n}", 1)
			if c.step != "" {
				declared = strings.Replace(declared, "  output", "map { set = { r = "+c.step+" } }\n  output", 1)
			}
			p := newProject(t, declared)
			p.write("a.ndjson", c.input(n))
			if k := p.apply("--once").within(384); fits || c.exit == 0 {
				wantText(t, k.exits(0), "Read 1 row ", "published 1 part")
			} else {
				k.exits(c.exit)
			}
		})
	}
}

func TestLimitsOfRequests(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name                string
		under, over, status int
		send                func(s *sender, n int) answer
	}{
		{"bytes", 32, 4000, 413, func(s *sender, n int) answer {
			return s.post("/a", strings.Repeat(gzipped(`"`+strings.Repeat("x", mebibyte-3)+"\"\n"), n), "Content-Encoding", "gzip")
		}},
		{"rows", 1_000_000, 15_000_000, 413, func(s *sender, n int) answer { return s.post("/a", strings.Repeat("1\n", n)) }},
		{"headers", 30_000, 100_000, 431, func(s *sender, n int) answer { return s.post("/a", "{}", "X-Pad", strings.Repeat("x", n)) }},
		{"key", 255, 30_000, 400, func(s *sender, n int) answer { return s.post("/a", "{}", "Idempotency-Key", strings.Repeat("x", n)) }},
	} {
		onEachSide(t, c.name, c.under, c.over, func(t *testing.T, n int, fits bool) {
			k := newProject(t, endpoint("a", "", toDisk("out"))).apply()
			if got := c.send(k.sender(), n); fits {
				got.want(200, "")
			} else {
				got.want(c.status, "")
			}
			k.wantMemoryUnder(256)
		})
	}
}
