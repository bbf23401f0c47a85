package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

// wantQuery fails unless DuckDB, run in the project, prints these lines.
func (p *project) wantQuery(query string, want ...string) {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), testkit.Program(p.t, "duckdb"), "-no-init", "-list", "-noheader", "-c", query)
	cmd.Dir = p.dir
	if got, err := cmd.CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != strings.Join(want, "\n") {
		p.t.Errorf("%s: got %s (%v), want %q", query, got, err, want)
	}
}

func TestAlternatingRowShapesMoveNeitherPartsNorColumns(t *testing.T) {
	t.Parallel()
	const rounds = 5000
	every := rotate("max_rows", 2*rounds)
	p := newProject(t, tail("a", toDisk("csv", `format = "csv"`, every), toDisk("lake", `format = "parquet"`, every)))
	p.write("a.ndjson", strings.Repeat(`{"id":1,"kind":"click","x":5}
{"amount":2.5,"kind":"sale","id":2}
{"x":6,"id":3,"kind":"click"}
{"id":4,"amount":7}
`, rounds))
	p.once()
	p.append("a.ndjson", `{"amount":1,"id":5}`+"\n")
	p.once() // the columns outlive a restart

	const header = "id,kind,x,amount\r\n"
	full := header + strings.Repeat("1,click,5,\r\n2,sale,,2.5\r\n3,click,6,\r\n4,,,7\r\n", rounds/2)
	wantLines(t, p.parts("data/csv"), 2*rounds+1, 2*rounds+1, 2)
	if p.parts("data/csv").joined() != full+full+header+"5,,,1\r\n" {
		t.Error("the CSV parts differ")
	}
	const columns = "id INT64,kind BYTE_ARRAY,x INT64,amount DOUBLE"
	p.wantQuery("select string_agg(name || ' ' || type) from parquet_schema('data/lake/*') group by file_name", columns, columns, columns)
	p.wantQuery("select count(*), sum(amount) from 'data/lake/*.parquet' group by filename order by filename", "10000|23750.0", "10000|23750.0", "1|1.0")
}

func TestAValueOfTheWrongTypeCostsItsRowInEveryOutput(t *testing.T) {
	t.Parallel()
	const columns = `columns = { n = "int64", text = "string" }`
	p := newProject(t, tail("a", toDisk("lake", `format = "parquet"`, columns), toDisk("csv", `format = "csv"`, columns), toDisk("plain")))
	p.write("a.ndjson", rows(0, 500)+`{"n":"many"}`+"\n"+rows(501, 1000))
	p.apply("--once").exits(3)
	for _, dir := range []string{"lake", "csv", "plain"} {
		wantRows(t, asRows(t, p.parts("data/"+dir)), rows(0, 500)+rows(501, 1000))
	}
	rejects := p.parts(".kayak/rejects/a")
	wantLines(t, rejects, 1)
	wantText(t, rejects.joined(), `"line":501`, `many`, `column \"n\" is declared int64: the value is not a number`)
}

func TestAFieldThatOnlyTheMiddleOfALargePartHasGetsItsColumn(t *testing.T) {
	t.Parallel()
	const count = 200_000
	p := newProject(t, tail("a", toDisk("lake", `format = "parquet"`), toDisk("csv", `format = "csv"`)))
	p.write("a.ndjson", rows(0, count/2)+`{"n":0.5,"late":"here"}`+"\n"+rows(count/2, count))
	p.once()
	for _, files := range []string{"'data/lake/*.parquet'", "read_csv('data/csv/*', types = {n: double})"} {
		p.wantQuery("select count(*), sum(n), string_agg(late) from "+files, fmt.Sprintf("%d|%d.5|here", count+1, count*(count-1)/2))
	}
}

func TestDuckDBJoinsPartsWhoseTypesHaveWidened(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("lake", `format = "parquet"`, rotate("max_rows", 1))))
	p.write("a.ndjson", `{"n":1,"big":1,"was_null":null,"user":{"id":1},"tags":[]}
{"n":0.5,"big":18446744073709551615,"was_null":"x","user":{"name":"b"},"tags":["t"],"new":true}
`)
	p.once()
	p.wantQuery("from read_parquet('data/lake/*', union_by_name = true)",
		"1.0|1|NULL|{'id': 1, 'name': NULL}|[]|NULL",
		"0.5|18446744073709551615|x|{'id': NULL, 'name': b}|[t]|true")
}
