package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

// byFolder returns the contents of the parts under dir, by their folder there.
func (p *project) byFolder(dir string) map[string]string {
	p.t.Helper()
	found := map[string]string{}
	testkit.Must(p.t, filepath.WalkDir(p.path(dir), func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			found[strings.TrimPrefix(filepath.Dir(path), p.path(dir)+"/")] += testkit.ReadFile(p.t, path)
		}
		return err
	}))
	return found
}

func TestStepsRunInOrderAndAFailureCostsOneRow(t *testing.T) {
	t.Parallel()
	p := newProject(t, `variable "env" { default = "dev" }
`+tail("orders", `
  filter { where = row.level != "debug" }
  map {
    set  = { env = var.env, "user.hash" = substr(sha256(row.user.email), 0, 8), copy = row.price }
    drop = ["user.email", "level"]
  }
  filter { where = row.level == null && row.user.hash != null }
`, toDisk("json"), toDisk("csv", `format = "csv"`, `columns = { id = "int64", user = "json" }`),
		toDisk("split", `partition_by = { size = row.price > 10 ? "large" : "small", env = row.env }`)))
	bad := []string{
		`{"id":3,"price":1}`,
		`{"id":"four","price":1,"user":{"email":"c@example.com"}}`,
		`{"id":5,"user":{"email":"d@example.com"}}`,
	}
	p.write("orders.ndjson", `{"id":1,"level":"info", "price": 10.50,"user":{"\u0065mail":"x@example.com","email":"a@example.com","name":"Zoe\u0301"}}
{"id":2,"level":"debug"}
`+strings.Join(bad, "\n")+`
{"id":6,"price":1e0,"user":{"email":"b@example.com"}}
`)
	wantText(t, p.apply("--once").exits(3), "Read 3 rows", "rejected 3 rows", "the filters left out 1.")

	const first = `{"id":1, "price": 10.50,"user":{"name":"Zoe\u0301","hash":"08168cd8"},"env":"dev","copy":10.50}` + "\n"
	const last = `{"id":6,"price":1e0,"user":{"hash":"e8f39b3e"},"env":"dev","copy":1e0}` + "\n"
	wantRows(t, p.parts("data/json").joined(), first+last)
	if got := p.byFolder("data/split"); !maps.Equal(got, map[string]string{"size=large/env=dev": first, "size=small/env=dev": last}) {
		t.Errorf("the partitions hold %q", got)
	}
	if csv := p.parts("data/csv").joined(); strings.Count(csv, "hash") != 2 || strings.Contains(csv, "example.com") {
		t.Errorf("the CSV is:\n%s", csv)
	}

	reasons := []string{"conf/main.hcl:7: ", `column "id" is declared int64`, "conf/main.hcl:25: "}
	rejects := slices.Collect(strings.Lines(p.parts(".kayak/rejects/orders").joined()))
	if len(rejects) != len(bad) {
		t.Fatalf("the rejects are %q", rejects)
	}
	for i, line := range rejects {
		var reject struct {
			Line        int
			Row, Reason string
		}
		testkit.Must(t, json.Unmarshal([]byte(line), &reject))
		if reject.Row != bad[i] || reject.Line != i+3 || !strings.HasPrefix(reject.Reason, reasons[i]) {
			t.Errorf("the reject of %s is %s", bad[i], line)
		}
	}
	if s := p.status().Pipelines[0]; s.RowsIn != 6 || s.RowsLanded != 2 || s.RowsRejected != 3 || s.RowsFiltered != 1 {
		t.Errorf("the status is %+v", s)
	}
}

func TestAnEditedExpressionIsPlannedAndGoesLive(t *testing.T) {
	t.Parallel()
	declare := func(limit int, comment string) string {
		return fmt.Sprintf("locals { limit = %d }\n", limit) + tail("app", "filter {\n where = row.n < local.limit "+comment+"\n}\n", toDisk("out"))
	}
	p := newProject(t, declare(2, ""))
	p.write("app.ndjson", rows(0, 5))
	p.once()
	plan := func(code int) string {
		return p.start("plan", "conf", "--data-dir", "data", "--detailed-exitcode").exits(code)
	}
	p.declare(declare(2, "# why"))
	plan(0)
	p.declare(declare(7, ""))
	wantText(t, plan(2), "where = row.n < 2 -> row.n < 7")

	k := p.apply()
	p.append("app.ndjson", rows(5, 10))
	p.awaitRead("app", 10)
	p.declare(declare(12, ""))
	k.says("reloaded", 1)
	p.append("app.ndjson", rows(10, 15))
	p.awaitRead("app", 15)
	k.stop()
	wantRows(t, p.parts("data/out").joined(), rows(0, 2)+rows(5, 7)+rows(10, 12))
}

func TestSourceShowsHeadersButNoCredential(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	address := listener.Addr().String()
	testkit.Must(t, listener.Close())
	p := newProject(t, tail("hooks", fmt.Sprintf(`
  input "http" "in" {
    listen = %q
    path   = "/hook"
    token  = "hidden-token"
  }
  map { set = { event = source.headers["X-Event"], year = formatdate("YYYY", source.received_at), from = source } }
`, address), toDisk("out")))
	p.write("hooks.ndjson", "{}\n")
	k := p.apply()
	p.awaitRead("hooks", 1)

	request, err := http.NewRequest(http.MethodPost, "http://"+address+"/hook?key=hidden", strings.NewReader(`{"n":1}`))
	testkit.Must(t, err)
	request.Header = http.Header{"Authorization": {"Bearer hidden-token"}, "X-Event": {"push", "\xff"}}
	for _, name := range []string{"Cookie", "Proxy-Authorization", "X-Hub-Signature", "X-Hub-Signature-256", "X-Api-Key", "X-Gitlab-Token"} {
		request.Header.Set(name, "hidden")
	}
	response, err := http.DefaultClient.Do(request)
	testkit.Must(t, err)
	response.Body.Close()
	k.stop()

	got := p.parts("data/out").joined()
	wantText(t, got, `{"event":null,"year":"2`, `hooks.ndjson","received_at":"2`, "{\"n\":1,\"event\":\"push, \ufffd\"", `"path":"/hook"`)
	if strings.Contains(got, "hidden") {
		t.Errorf("a credential has landed:\n%s", got)
	}
}

func TestDuckDBReadsBackEachPartitionValue(t *testing.T) {
	t.Parallel()
	duckdb := testkit.Program(t, "duckdb")
	values := []string{"a", "../../x", "/", ".", "a=b/c=d", "100%", "%2F", "a b+c", "é🛶", "\n\t\x7f", `*?[]{}^\"'#:`, "null", "NULL", "__HIVE_DEFAULT_PARTITION__"}
	var in strings.Builder
	for _, v := range values {
		quoted, _ := json.Marshal(v)
		fmt.Fprintf(&in, `{"v":%s}`+"\n", quoted)
	}
	long := strings.Repeat("/", 5000)
	p := newProject(t, tail("app", toDisk("out", `format = "parquet"`, `partition_by = { z = row.v, a = 1 }`)))
	p.write("app.ndjson", in.String()+`{"v":""}`+"\n"+`{"v":null}`+"\n"+`{"v":"`+long+`1"}`+"\n"+`{"v":"`+long+`2"}`+"\n")
	p.once()

	query := exec.Command(duckdb, "-csv", "-noheader", "-c", `select count(*), count(*) filter (z = v), count(*) filter (z is null and coalesce(v, '') = ''),
		count(distinct z) filter (length(v) > 5000) from read_parquet('data/out/z=*/a=1/*.parquet', hive_partitioning = true)`)
	query.Dir = p.dir
	out, err := query.CombinedOutput()
	if want := fmt.Sprintf("%d,%d,2,2", len(values)+4, len(values)); err != nil || strings.TrimSpace(string(out)) != want {
		t.Errorf("DuckDB counts %s (%v), want %s", out, err, want)
	}
}
