package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"kayak/internal/kafkatest"
	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

var anyPort = []string{"--listen", "127.0.0.1:0"}

// get asks the process's --listen address.
func (k *process) get(path string) answer {
	k.t.Helper()
	k.says("serving metrics", 1)
	address := regexp.MustCompile(`serving metrics.*?(127\.0\.0\.1:\d+)`).FindStringSubmatch(k.output.String())[1]
	reply, err := http.Get("http://" + address + path)
	testkit.Must(k.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	testkit.Must(k.t, err)
	return answer{t: k.t, status: reply.StatusCode, text: string(text)}
}

// awaitMetrics waits until each of the patterns matches a whole line.
func (k *process) awaitMetrics(patterns ...string) {
	k.t.Helper()
	for _, pattern := range patterns {
		line := regexp.MustCompile("(?m)^" + pattern + "$")
		testkit.Eventually(k.t, pattern, func() bool { return line.MatchString(k.get("/metrics").text) })
	}
}

func TestMetricsFollowAnOutageAndABadEdit(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+tail("a", `filter { where = row.n != 0 }`+"\n", toS3("up", rotate("max_rows", 3))))
	p.write("a.ndjson", rows(0, 7)+"bad\n")
	heal := store.Inject(s3test.Answer(http.StatusServiceUnavailable, "SlowDown").On(s3test.PutObject))
	k := p.apply(anyPort...)
	const of = `\{output="output.s3.up",pipeline="a"\} `
	k.awaitMetrics(`kayak_rows_in_total\{pipeline="a"\} 8`, `kayak_rows_rejected_total\S+ 1`, `kayak_rows_filtered_total\S+ 1`,
		`kayak_publish_errors_total`+of+`[1-9]\d*`, `kayak_backlog_bytes`+of+`165`, `kayak_rows_landed_total`+of+`0`,
		`kayak_pipeline_state\{pipeline="a",state="degraded"\} 1`, `kayak_last_reload_successful 1`)
	k.get("/healthz").want(200, "ok")
	k.get("/readyz").want(200, "ok")
	wantText(t, p.start("apply", "conf", "--state-dir", "other", "--listen", "nowhere").exits(1), "--listen needs a free address")

	heal()
	p.declare("broken {")
	k.awaitMetrics(`kayak_rows_landed_total`+of+`6`, `kayak_bytes_landed_total`+of+`165`, `kayak_backlog_bytes`+of+`0`,
		`kayak_publish_seconds_count`+of+`2`, `kayak_last_reload_successful 0`)
	manual := testkit.ReadFile(t, "../docs/operating.md")
	for _, found := range regexp.MustCompile(`# TYPE (kayak_\w+)`).FindAllStringSubmatch(k.get("/metrics").text, -1) {
		wantText(t, manual, "`"+found[1]+"`")
	}
	k.stop()
}

func TestMetricsShowTheLagOfATopic(t *testing.T) {
	t.Parallel()
	to, store := newTopic(t, kafkatest.Fake(t), 1), s3test.Fake(t)
	to.send(0, rows(0, 30))
	store.Inject(s3test.Hang().On(s3test.PutObject))
	k := newProject(t, store.HCL("lake")+to.pipeline(toS3("up", rotate("max_rows", 10)))).apply(anyPort...)
	testkit.Eventually(t, "an upload", func() bool { return len(store.Requests(s3test.PutObject)) > 0 })
	to.send(0, rows(30, 100))
	k.awaitMetrics(`kayak_lag_records\{pipeline="a"\} 70`)
}

func TestEachLineOfJSONLogsIsAnObjectWithoutSecrets(t *testing.T) {
	t.Parallel()
	p := newProject(t, endpoint("a", `token = "a-secret-token"`, toDisk("out")))
	cmd := p.command("apply", "conf", "--data-dir", "data", "--log-format", "json")
	k := p.launchWith(cmd, func(*process) error {
		cmd.Stdout = nil
		return cmd.Start()
	})
	k.says("listening", 1)
	p.declare(endpoint("a", `tokn = "a-secret-token"`, toDisk("out")))
	k.says(`"diagnostic":{"severity":"error"`, 1)
	logs := p.apply("--log-format", "json").exits(1) + k.stop()
	wantText(t, logs, "is locked", "Stopping")
	for line := range strings.Lines(logs) {
		var entry struct{ Time, Level, Msg string }
		if err := json.Unmarshal([]byte(line), &entry); err != nil || entry.Time == "" || entry.Level == "" || entry.Msg == "" || strings.Contains(line, "a-secret") {
			t.Errorf("got the line %s", line)
		}
	}
}

func TestRejectsAtTheirLimitHoldTheInputsAndCanBeReplayed(t *testing.T) {
	t.Parallel()
	declare := func(limit string) string {
		return strings.Replace(tail("a", "map { set = { n = row.n < "+limit+" ? row.n : tonumber(row.text) } }\n", toDisk("out")), "a.ndjson", "logs/*.ndjson", 1)
	}
	p := newProject(t, declare("5"))
	p.write("logs/a.ndjson", rows(0, 30))
	limit := []string{"--max-rejects-size", "1kB"}
	p.apply(append(limit, "--once")...).exits(3)
	p.append("logs/a.ndjson", rows(30, 40))
	wantText(t, p.apply(append(limit, "--once")...).exits(1), "have reached the limit", "--max-rejects-size")

	p.declare(declare("100"))
	k := p.apply(append(limit, anyPort...)...)
	if s := p.awaitStatus("a", "the limit", inPhase(state.Blocked)); s.RowsIn != 30 {
		t.Errorf("got the status %+v", s)
	}
	k.get("/readyz").want(503, "pipeline a is blocked")

	testkit.Program(t, "jq")
	_, recipe, _ := strings.Cut(testkit.ReadFile(t, "../docs/operating.md"), "```sh\nmkdir replayed")
	recipe, _, _ = strings.Cut("mkdir replayed"+recipe, "```")
	replay := exec.Command("sh", "-ec", strings.ReplaceAll(recipe, "orders", "a"))
	replay.Dir, replay.Stderr = p.dir, os.Stderr
	testkit.Must(t, replay.Run())
	p.awaitRows("data/out", 40)
	k.stop()
	wantEachOnce(t, p.parts("data/out").joined(), rows(0, 40))
}

func TestRejectsOfARunningPipelineStopAtTheirLimit(t *testing.T) {
	t.Parallel()
	const total = 400_000
	p := newProject(t, tail("a", toDisk("out")))
	p.write("a.ndjson", strings.Repeat("not a row\n", total))
	k := p.apply("--max-rejects-size", "1MB")
	p.awaitStatus("a", "the limit", inPhase(state.Blocked))
	k.stop()
	if s := p.status().Pipelines[0]; s.RowsIn == total || strings.Count(p.parts(".kayak/rejects/a").joined(), "\n") != int(s.RowsIn) {
		t.Errorf("got the status %+v", s)
	}
}
