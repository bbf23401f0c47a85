package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"kayak/internal/kafkatest"
	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

// withExamples returns a project that has the examples where a clone has them.
func withExamples(t *testing.T) *project {
	t.Helper()
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	testkit.Must(t, os.CopyFS(p.path("examples"), os.DirFS("../examples")))
	return p
}

func (p *project) runExample(name string, flags ...string) *process {
	p.t.Helper()
	return p.start(append([]string{"apply", "examples/" + name, "--once"}, flags...)...)
}

// useStore gives the examples a store in place of that of docker-compose.yml.
func (p *project) useStore() *s3test.Server {
	store := s3test.Fake(p.t)
	key := store.Key(s3test.Full)
	p.env = []string{"KAYAK_VAR_endpoint=" + store.URL, "S3_ACCESS_KEY_ID=" + key.ID, "S3_SECRET_ACCESS_KEY=" + key.Secret}
	return store
}

func wantParquet[Row any](t *testing.T, data string, want ...Row) {
	t.Helper()
	got, err := parquet.Read[Row](strings.NewReader(data), int64(len(data)))
	testkit.Must(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("rows (-want +got):\n%s", diff)
	}
}

func TestEveryExampleIsValidAndFormatted(t *testing.T) {
	p := withExamples(t)
	found, _ := filepath.Glob(p.path("examples/*/main.hcl"))
	if len(found) == 0 {
		t.Fatal("there are no examples")
	}
	for _, file := range found {
		p.start("validate", filepath.Dir(file)).exits(0)
		p.start("fmt", "--check", filepath.Dir(file)).exits(0)
	}
}

func TestTheQuickstartLandsItsRowsOnce(t *testing.T) {
	p := withExamples(t)
	wantText(t, p.runExample("quickstart", "--data-dir", "dev_data").exits(0), "Read 25 rows", "published 3 parts")
	wantText(t, p.runExample("quickstart", "--data-dir", "dev_data").exits(0), "No changes.", "Read 0 rows")
	wantRows(t, p.parts("dev_data/events/orders").joined(), testkit.ReadFile(t, p.path("examples/quickstart/orders.ndjson")))
}

func TestInitPrintsACommandThatWorksAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	_, command, _ := strings.Cut(p.start("init", "mine").exits(0), "  kayak ")
	p.start(strings.Fields(command)...).exits(0)
	wantLines(t, p.parts("dev_data/events/orders"), 10, 10, 5)

	p.write("mine/main.hcl", "# edited\n")
	wantText(t, p.start("init", "mine").exits(1), "overwrites nothing")
	wantText(t, testkit.ReadFile(t, p.path("mine/main.hcl")), "# edited")
}

func TestTheS3Example(t *testing.T) {
	p := withExamples(t)
	store := p.useStore()
	p.runExample("s3").exits(0)
	wantRows(t, files(store.Objects(t, "views/")).joined(), testkit.ReadFile(t, p.path("examples/s3/views.ndjson")))
}

func TestTheLogsToS3Example(t *testing.T) {
	p := withExamples(t)
	store := p.useStore()
	p.runExample("logs-to-s3").exits(0)
	type line struct {
		Level string  `parquet:"level,optional"`
		MS    float64 `parquet:"ms,optional"`
	}
	wantParquet(t, files(store.Objects(t, "logs/")).joined(), line{"info", 0}, line{"info", 12}, line{"warn", 840.5}, line{"error", 3001})
}

func TestTheNightlyCSVExample(t *testing.T) {
	p := withExamples(t)
	type customer struct {
		Postcode string `parquet:"postcode,optional"`
		Cents    int64  `parquet:"balance,optional"`
	}
	for range 2 {
		p.runExample("nightly-csv", "--data-dir", "dev_data").exits(0)
		wantParquet(t, p.parts("dev_data/warehouse").joined(), customer{"01067", 125000}, customer{"80331", -1990}, customer{"04109", 10})
	}
}

func TestTheRollingLogExample(t *testing.T) {
	p := withExamples(t)
	for _, printed := range []string{"starting\nsaid \"hi\"\n", "and again\n"} {
		cmd := p.command("apply", "examples/rolling-log", "--once", "--data-dir", "dev_data")
		cmd.Stdin = bytes.NewBufferString(printed)
		p.launch(cmd).exits(0)
	}
	wantRows(t, testkit.ReadFile(t, p.path("dev_data/logs/program.log")), "starting\nsaid \"hi\"\nand again\n")
}

func TestTheNginxExample(t *testing.T) {
	p := withExamples(t)
	p.runExample("nginx", "--data-dir", "dev_data").exits(0)
	type request struct {
		URL    string `parquet:"url,optional"`
		Status int32  `parquet:"status,optional"`
	}
	wantParquet(t, p.parts("dev_data/events/access/day=2026-12-01").joined(), request{"/cart", 200}, request{"/checkout", 302})
	wantParquet(t, p.parts("dev_data/events/access/day=2026-12-02").joined(), request{"/missing?q=a%20b", 404})
}

func TestTheKafkaExample(t *testing.T) {
	p := withExamples(t)
	store, to := p.useStore(), topic{kafkatest.Fake(t), t, "orders"}
	to.CreateTopic(t, to.name, 1)
	to.send(0, rows(0, 5))
	p.runExample("kafka", "--var", "broker="+to.Brokers[0]).exits(0)
	wantRows(t, asRows(t, store.Objects(t, "orders/day=")), rows(0, 5))
}
