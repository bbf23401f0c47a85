package schema_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"
	"testing"

	"kayak/internal/testkit"
	"kayak/schema"
)

func http(pipeline string, settings ...string) string {
	return block(`pipeline "`+pipeline+`"`, block(`input "http" "in"`, settings...), fileOutput)
}

func kafka(settings ...string) string { return block(`connection "kafka" "bus"`, settings...) }

func consume(pipeline, topics string, blocks ...string) string {
	input := block(`input "kafka" "in"`, "connection = connection.kafka.bus", "topics = "+topics, `group = "g"`)
	return block(`pipeline "`+pipeline+`"`, append(blocks, input)...)
}

func TestWrongDeclarationsAreRefusedOnce(t *testing.T) {
	const (
		path, local, hourly = `path = "x"`, `listen = "127.0.0.1:80"`, "rotate { interval_secs = 3600 }"
		single              = "output \"single_file\" \"one\" {\nconnection = connection.s3.lake\npath = \"x\"\n}"
		rolling             = "output \"rolling_file\" \"log\" {\nconnection = connection.file.local\npath = \"x\"\n}"
		broker              = `brokers = ["k:9092"]`
	)
	for _, c := range []struct{ text, want string }{
		{connections + block(`pipeline "p"`, fileInput), "without an output"},
		{connections + block(`pipeline "p"`, fileOutput), "without an input"},
		{connections + block(`pipeline "p"`, fileInput, fileInput, fileOutput), "Duplicate input"},
		{withInput("stdin") + block(`pipeline "p"`, fileInput, fileOutput), "already declared at main.hcl line 4"},
		{connections + `connection "file" "local" { root = "x" }`, "Duplicate connection"},
		{connections + block(`pipeline "a/b"`, fileInput, fileOutput), "Invalid name"},
		{`connection "file" { root = "x" }`, `connection "KIND" "NAME"`},
		{`root = "x"`, "Unknown setting"},
		{`connection "file" "c" {}`, "Missing setting root"},
		{`connection "file" "c" { root = null }`, "Missing setting root"},
		{`connection "file" "c" { root = "" }`, "Name a directory"},
		{`connection "file" "c" { root = ["x"] }`, "must be a string"},
		{`connection "s3" "c" { bucket = "s3://b" }`, "name alone"},
		{s3(`region = "EU (Ireland)"`), "region's code"},
		{s3(`endpoint = "http://localhost:9000"`), "allow_http = true"},
		{s3(`endpoint = "HTTP://localhost"`), "allow_http = true"},
		{s3(`endpoint = "http://localhost"`, `allow_http = "yes"`), "true or false"},
		{s3(`endpoint = "localhost:9000"`), "as a URL"},
		{s3(`endpoint = "https://localhost:99999"`), "as a URL"},
		{s3(`endpoint = "https://localhost/?a"`), "from ? or # on"},
		{s3(`access_key_id = "abc"`), "needs secret_access_key too"},
		{s3(`secret_access_key = "abc"`), "needs access_key_id too"},
		{s3(`access_key_id = "abc"`, `secret_access_key = ""`), "is empty"},
		{s3(`access_key_id = "abc"`, `secret_access_key = "abc\n"`), "line break"},
		{s3(`access_key_id = 007`, `secret_access_key = "abc"`), "in quotes"},

		{s3(`session_token = "abc"`), "without access_key_id"},
		{s3(`external_id = "abc"`), "without role_arn"},
		{s3(`role_arn = "kayak"`), "whole ARN"},
		{s3(`tls_ca = "ca.pem"`), "not the path"},
		{withOutput("s3", hourly, `storage_class = "cold\r\nX: y"`), "in capitals"},
		{withOutput("s3", hourly, `kms_key_id = "alias/lake"`), "without server_side_encryption"},
		{withOutput("s3", hourly, `server_side_encryption = "aws:kms"`, `kms_key_id = "a b"`), "id, alias or ARN"},

		{withInput("file", `path = ""`), "Name a file"},
		{withInput("file", `path = "a[b"`), "not a sound glob"},
		{withInput("file", path, `exclude = ["{a"]`), "not a sound glob"},
		{withInput("file", path, `exclude = "a"`), "list of strings"},
		{withInput("file", path, `exclude = [null]`), "list of strings"},
		{withInput("file", path, `format = "csv"`, `read_strategy = "latest"`), "middle of a file"},
		{withInput("file", path, `delimiter = ";"`), "is for the format csv"},
		{withInput("stdin", `format = "parquet"`, `encoding = "gbk"`), "is for the format"},
		{withInput("stdin", `encoding = "iso-2022-kr"`), "WHATWG"},
		{withInput("stdin", `format = "csv"`, `delimiter = ";;"`), "one character"},
		{withInput("stdin", `format = "csv"`, `delimiter = "\""`), "one character"},
		{withInput("stdin", `multiline { start = "^a" }`), "text or container"},
		{withInput("stdin", `format = "text"`, `multiline { start = "(" }`), "missing closing )"},
		{withInput("stdin", `format = "text"`, `multiline {}`), "Missing setting start"},
		{withInput("stdin") + block(`pipeline "q"`, `input "stdin" "in" {}`, fileOutput), "pipeline.p already reads it"},

		{connections + http("p", `listen = "8080"`), "host:port"},
		{connections + http("p", `listen = "localhost:http"`), "host:port"},
		{connections + http("p", `listen = ":8080"`), "allow_anonymous"},
		{connections + http("p", `listen = "localhost.example.com:8080"`), "allow_anonymous"},
		{connections + http("p", `listen = ":8080"`, `token = ""`), "is empty"},
		{connections + http("p", local, `path = "in"`), "start with a slash"},
		{connections + http("p", local, `path = "/a/../b"`), "start with a slash"},
		{connections + http("p", local, `idempotency_header = "A B"`), "HTTP header"},
		{connections + http("p", local, `max_request_bytes = 0`), "above 0"},
		{connections + http("p", local, `tls_cert = "abc"`), "needs tls_key too"},
		{connections + http("p", local, `tls_cert = "c.pem"`, `tls_key = "k.pem"`), "not their paths"},
		{connections + http("p", local) + http("q", local), "Path in use twice"},
		{connections + http("p", local) + http("q", `listen = ":80"`, `token = "abc"`), "overlap"},
		{connections + http("p", local) + http("q", local, `path = "/q"`, certificate(t)), "differ in TLS"},
		{connections + http("p", local, certificate(t)) + http("q", local, `path = "/q"`, certificate(t)), "differ in TLS"},

		{kafka(`brokers = []`), "at least one broker"},
		{kafka(`brokers = ["kafka://k:9092"]`), "with no scheme"},
		{kafka(broker, `tls = true`, `tls_ca = "ca.pem"`), "not the path"},
		{kafka(broker, certificate(t)), "without tls = true"},
		{kafka(broker, `sasl_mechanism = "scram-sha-256"`), "needs username too"},
		{kafka(broker, `sasl_mechanism = "plain"`, `username = "abc"`, `password = "abc"`), "allow_plaintext = true"},
		{connections + kafka(broker) + consume("p", `[]`, fileOutput), "at least one topic"},
		{connections + kafka(broker) + consume("p", `["a b"]`, fileOutput), "not a topic's name"},
		{connections + kafka(broker) + consume("p", `["a", "a"]`, fileOutput), "listed twice"},
		{connections + kafka(broker) + consume("p", `["a"]`, fileInput, fileOutput), "Kafka among other inputs"},
		{connections + kafka(broker) + consume("p", `["a"]`, rolling), "cannot share one rolling file"},
		{connections + kafka(broker) + consume("p", `["a"]`, fileOutput) + consume("q", `["b"]`, fileOutput), "Group used twice"},

		{withOutput("s3"), "Add a block such as rotate"},
		{withOutput("s3", "rotate { max_rows = 0 }"), "above 0"},
		{withOutput("s3", "rotate { max_rows = -1 }"), "cannot be negative"},
		{withOutput("s3", "rotate { max_row = 1 }"), `"max_rows"?`},
		{withOutput("s3", "rotate { max_rows = 1.5 }"), "whole number"},
		{withOutput("s3", "rotate { max_bytes = 1e30 }"), "whole number"},
		{withOutput("s3", `rotate { interval_secs = "5m" }`), "without a unit"},
		{withOutput("s3", "rotate { interval_secs = 1e10 }"), "seconds"},
		{withOutput("s3", "rotate = { max_rows = 1 }"), "as a block"},
		{withOutput("s3", hourly, hourly), "Duplicate rotate"},
		{withOutput("s3", hourly, `prefix = "/a"`), "absolute"},
		{withOutput("s3", hourly, `prefix = "s3://b/a"`), "is a URL"},
		{withOutput("file", `path = "a/../b"`), `".." element`},
		{withOutput("file", path, `compression = "snappy"`), "Only parquet"},
		{withOutput("file", path, `columns = { a = "json" }`), "csv or parquet"},
		{withOutput("file", path, `format = "parquet"`, `header = true`), "is for the format csv"},
		{withOutput("rolling_file", `path = ""`), "name of a file"},
		{withOutput("single_file", `path = "a/"`), "name of a file"},
		{withOutput("rolling_file", path, "rotate { max_rows = 1 }"), "does not count"},
		{withOutput("rolling_file", path, `first_line = "a\nb"`), "one line"},
		{connections + block(`pipeline "p"`, fileInput, single), `read_strategy = "earliest"`},
		{connections + block(`pipeline "p"`, block(`input "http" "in"`, local), single), "never does"},
		{strings.Replace(withOutput("file", path), "connection.file.local", "connection.s3.lake", 1), "Use connection.file.local."},
		{strings.Replace(withOutput("file", path), "connection.file.local", `"local"`, 1), "without quotes"},
		{strings.Replace(withOutput("file", path), "connection.file.local", `connection.local`, 1), "connection.file.local"},
	} {
		wantOneError(t, c.text, schema.Options{}, c.want)
	}
}

func TestSoundDeclarationsAreAccepted(t *testing.T) {
	tls := certificate(t)
	for _, text := range []string{
		"",
		withOutput("file", `path = ""`),
		withOutput("file", `path = "."`, `format = "csv"`, `delimiter = "§"`, `compression = null`),
		withOutput("s3", `rotate { max_rows = "10" }`),
		withOutput("rolling_file", `path = "a..b"`, `rotate { max_rows = 0 }`),
		s3(`endpoint = ""`),
		s3(`endpoint = "https://[::1]:9000/s3"`),
		connections + http("p", `listen = "[::1]:80"`) + http("q", `listen = "localhost:81"`, `path = "/a/"`),
		connections + http("p", `listen = ":80"`, `allow_anonymous = true`, tls) + http("q", `listen = ":80"`, `hmac_secret = "k"`, `path = "/q"`, tls),
		strings.Replace(withOutput("file", `path = "x"`), "connection.file.local", `connection.file[lower("LOCAL")]`, 1),
	} {
		mustLoad(t, text, schema.Options{})
	}
}

// certificate returns tls_cert and tls_key for a new key.
func certificate(t *testing.T) string {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	testkit.Must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.Must(t, err)
	return fmt.Sprintf("tls_cert = %q\ntls_key = %q",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestColumnsKeepTheOrderWritten(t *testing.T) {
	const declarations = `
variable "columns" {
  type    = map(string)
  default = { z = "json", a = "json" }
}
locals {
  indirect = local.columns
  columns  = { z = "json", "a" = "json" }
  tables   = { t = { columns = { z = "json", a = "json" } } }
}`
	pipeline := func(columns string) string {
		return strings.Replace(withOutput("file", `path = "x"`, `format = "csv"`, "columns = "+columns), "{\ninput", "{\nfor_each = local.tables\ninput", 1) + declarations
	}
	for _, columns := range []string{
		`{ z = "json", (lower("A")) = "json" }`, `local.indirect`, `var.columns`, `each.value.columns`, `local.tables[each.key].columns`,
		`merge({ z = "bool" }, { a = "json", z = "json" })`, `false ? null : (local.columns)`, `[for name in ["z", "a"] : { (name) = "json" }]`,
	} {
		c := mustLoad(t, pipeline(columns), schema.Options{})
		if got := setting(t, c.Pipelines[0].Outputs[0].Header(), "columns").Value; got != `{ z = "json", a = "json" }` {
			t.Errorf("%s gave %s", columns, got)
		}
	}
	for columns, want := range map[string]string{
		`{ for name in ["z", "a"] : name => "json" }`: "no order of keys",
		`connection`:                 "no order of keys",
		`{ a = "json", a = "bool" }`: "a name of its own",
		`{ a = 1 }`:                  "must be a string",
		`{ a = "decimal(40,2)" }`:    "precision",
		`{}`:                         "at least one",
		`["a"]`:                      "holds one column",
		`[for p in setproduct(range(99), range(99)) : { (join("_", p)) = "json" }]`: "limit is 4096",
	} {
		wantOneError(t, pipeline(columns), schema.Options{}, want)
	}
}
