package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"kayak/internal/kafkatest"
	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

// pages returns the text of each page of the manual, by its path.
func pages(t *testing.T) map[string]string {
	found := map[string]string{}
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../examples/*/*.md"} {
		paths, _ := filepath.Glob(pattern) // the pattern is sound
		for _, path := range paths {
			found[path] = testkit.ReadFile(t, path)
		}
	}
	return found
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	all := pages(t)
	for path, text := range all {
		for _, link := range regexp.MustCompile(`\]\(([^:)#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			heading := regexp.MustCompile(`(?mi)^#+ ` + strings.ReplaceAll(link[2], "-", `\W+`) + `\W*$`)
			if _, err := os.Stat(target); err != nil || link[2] != "" && !heading.MatchString(all[target]) {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}

// Each block is run as it stands, but for the hosts and paths that it names.
func TestEveryHCLBlockInTheManualRuns(t *testing.T) {
	t.Parallel()
	store, cluster := s3test.Fake(t), kafkatest.Fake(t, kafkatest.Listener(kafkatest.Security{TLS: true, SASL: kafkatest.Scram512}))
	cluster.CreateTopic(t, "orders", 1)
	local := strings.NewReplacer(
		`"/var/log/`, `"logs/`, `"/run/secrets/`, `"secrets/`, `"/data/`, `"./`, `:8080"`, `:0"`,
		`"https://s3.example.com"`, fmt.Sprintf("%q\nallow_http = true", store.URL),
		"bucket = \"events\"\n", fmt.Sprintf("bucket = \"events\"\nendpoint = %q\nallow_http = true\n", store.URL),
		`["kafka-1:9093", "kafka-2:9093"]`, fmt.Sprintf("[%q]\ntls_ca = file(%q)", cluster.Brokers[0], cluster.CAFile),
		`username       = "kayak"`, fmt.Sprintf("username = %q", kafkatest.User),
	)
	for path, text := range pages(t) {
		for i, block := range regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(text, -1) {
			t.Run(fmt.Sprint(filepath.Base(path), i+1), func(t *testing.T) {
				p := &project{t: t, dir: t.TempDir()}
				p.env = []string{"S3_ACCESS_KEY_ID=the-id", "S3_SECRET_ACCESS_KEY=the-secret", "AWS_ACCESS_KEY_ID=the-id", "AWS_SECRET_ACCESS_KEY=the-secret", "EVENTS_TOKEN=the-token"}
				p.write("conf/main.hcl", block[1])
				p.start("fmt", "--check", "conf").exits(0)

				declared := local.Replace(block[1])
				for name, connection := range map[string]string{`"file" "local"`: localConnection + "\n", `"s3" "lake"`: store.HCL("lake")} {
					if !strings.Contains(declared, "connection "+name) {
						declared += connection
					}
				}
				p.write("conf/main.hcl", declared)
				for _, secret := range []string{"secrets/s3", "secrets/kafka"} {
					p.write(secret, kafkatest.Password)
				}
				for _, log := range []string{"logs/shop/a.ndjson", "logs/search/a.ndjson", "logs/app/a.log"} {
					p.write(log, `{"ts":"2026-12-01T09:30:00Z","user":{"email":"a@example.com"}}`+"\n")
				}
				if !strings.Contains(declared, `input "http"`) {
					p.start("apply", "conf", "--data-dir", ".", "--once").exits(0)
					return
				}
				k := p.start("apply", "conf", "--data-dir", ".")
				k.says("listening", 1)
				k.stop()
			})
		}
	}
}

func TestTheArchiveWorksFarFromTheCheckout(t *testing.T) {
	t.Parallel()
	if os.Getenv("KAYAK_TEST_RELEASE") == "" {
		t.Skip("it compiles everything anew: set KAYAK_TEST_RELEASE=1")
	}
	dir := t.TempDir()
	out, err := exec.Command("../scripts/release", dir, runtime.GOOS+"/"+runtime.GOARCH).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	use := exec.Command("sh", "-ec", `shasum -c SHA256SUMS; tar xzf *.tar.gz; PATH=$(echo $PWD/kayak-*/); unset HOME
		kayak init mine; kayak plan mine --data-dir dev_data; kayak apply mine --data-dir dev_data --once`)
	use.Dir = dir
	if out, err = use.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantText(t, string(out), "Read 25 rows")
}
