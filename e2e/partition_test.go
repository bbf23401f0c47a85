package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

var partitions = flag.Int("partitions", 2500, "how many distinct values the test of many partitions has")

func TestDuckDBFindsEachRowOnceInItsPartitionAfterKills(t *testing.T) {
	t.Parallel()
	duckdb := testkit.Program(t, "duckdb")
	const total, by = 10_000, "partition_by = { k = floor(row.n / 300) % 7 }\nmax_open_parts = 3"
	p := newProject(t, tail("a", toDisk("live", by, rotate("max_rows", 170)), toDisk("staged", by, `format = "parquet"`)))
	newKiller(p, rows(0, total)).run()

	for _, read := range []string{"read_ndjson('data/live/*/*.ndjson'", "read_parquet('data/staged/*/*.parquet'"} {
		query := exec.Command(duckdb, "-csv", "-noheader", "-c",
			"select count(*), count(distinct n), count(*) filter (k = n // 300 % 7) from "+read+", hive_partitioning = true)")
		query.Dir = p.dir
		out, err := query.CombinedOutput()
		if want := fmt.Sprintf("%d,%[1]d,%[1]d", total); err != nil || strings.TrimSpace(string(out)) != want {
			t.Errorf("%s: DuckDB counts %s (%v), want %s", read, out, err, want)
		}
	}
}

func TestAPartitionForEachRowNeedsFewHandlesAndLittleMemory(t *testing.T) {
	t.Parallel()
	total := *partitions
	var input strings.Builder
	for n := range total {
		value := fmt.Sprintf([]string{"%d", "../%d", "/etc/%d", "a=b\n%d", strings.Repeat("long", 100) + "%d"}[n%5], n)
		if n == 0 {
			value = ""
		}
		quoted, _ := json.Marshal(value)
		fmt.Fprintf(&input, `{"v":%s}`+"\n", quoted)
	}
	p := newProject(t, tail("a", toDisk("out", `partition_by = { v = row.v }`)))
	p.write("a.ndjson", input.String())
	k := p.launch(p.withHandles(200, p.command("apply", "conf", "--data-dir", "data", "--once")))
	k.within(256).exits(0)

	var all strings.Builder
	folders := p.byFolder("data")
	for folder, content := range folders {
		all.WriteString(content)
		var row struct{ V string }
		testkit.Must(t, json.Unmarshal([]byte(content), &row))
		value, err := url.PathUnescape(strings.TrimPrefix(folder, "out/v="))
		shortened := len(row.V) > 200 && strings.HasPrefix(value, row.V[:100])
		if err != nil || strings.Count(folder, "/") != 1 || value != row.V && !shortened && row.V != "" {
			t.Fatalf("%q is in the folder %q", row.V, folder)
		}
	}
	wantEachOnce(t, all.String(), input.String())
	wantRows(t, folders["out/v=__HIVE_DEFAULT_PARTITION__"], `{"v":""}`+"\n")
}
