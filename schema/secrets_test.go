package schema_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"pgregory.net/rapid"

	"kayak/internal/secret"
	"kayak/internal/testkit"
	"kayak/schema"
)

const sensitiveVariable = "\nvariable \"key\" {\nsensitive = true\ndefault = \"hunter2\"\n}\n"

func TestSecretsComeFromTheEnvironmentFilesAndVariables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	for _, content := range []string{"hunter2", "hunter2\n", "\ufeffhunter2\r\n"} {
		testkit.WriteFile(t, path, content)
		for _, expr := range []string{`KEY`, `"${KEY}"`, `try(UNSET, KEY)`, `var.key`, `"hunter2"`, fmt.Sprintf("file(%q)", path)} {
			c := mustLoad(t, s3(`access_key_id = "id"`, "secret_access_key = "+expr)+sensitiveVariable, schema.Options{Env: env("KEY", "hunter2")})
			conn := c.Connections[0].(*schema.S3Connection)
			s := setting(t, conn.Header(), "secret_access_key")
			if conn.SecretAccessKey.Reveal() != "hunter2" || s.Secret != conn.SecretAccessKey || !s.Sensitive || s.Value != secret.Hidden {
				t.Errorf("%s gave %q, %+v", expr, conn.SecretAccessKey.Reveal(), s)
			}
			if got := c.Redact("key hunter2 refused"); got != "key (sensitive value) refused" {
				t.Errorf("%s: redacted to %q", expr, got)
			}
		}
	}
}

func TestMissingSecretsAreErrorsUnlessNotRead(t *testing.T) {
	for expr, want := range map[string]string{
		`"${S3_SECRET}"`:      "S3_SECRET is not set",
		`"${S3SECRET2}"`:      "S3SECRET2 is not set",
		`PASSWORD`:            "PASSWORD is not set",
		`EMPTY`:               "is empty",
		`file("no/such/key")`: "Cannot read no/such/key",
		`file(".")`:           "not a regular file",
	} {
		text := s3(`access_key_id = "id"`, "secret_access_key = "+expr)
		wantOneError(t, text, schema.Options{Env: env("EMPTY", "")}, want)

		c := mustLoad(t, text, schema.Options{NoSecrets: true, Env: func(name string) (string, bool) {
			t.Errorf("read %s", name)
			return "", false
		}})
		b := c.Connections[0].Header()
		if s := setting(t, b, "secret_access_key"); b.Known("secret_access_key") || !b.Known("bucket") || !s.Unknown || !s.Sensitive || len(c.Sources) != 1 {
			t.Errorf("%s without secrets gave %+v, from %v", expr, s, c.Sources)
		}
	}
	wantOneError(t, s3("endpoint = EMPTY"), schema.Options{Env: env("EMPTY", "")}, "would send the rows to AWS")
}

func TestSecretsCannotBeStored(t *testing.T) {
	const locals = "locals {\nindirect = upper(KEY)\nmixed = { public = \"a\", private = KEY }\n}"
	for _, opts := range []schema.Options{{Env: env("KEY", "hunter2")}, {NoSecrets: true}} {
		for _, expr := range []string{
			`KEY`, `"a/${var.key}"`, `local.indirect`, `local.mixed.private`, `sha256(KEY)`, `try(KEY, "a")`, `KEY == "" ? "a" : "b"`,
			`join("", [for c in split("", KEY) : c])`, `sensitive("a")`, `lookup(local.mixed, "private")`, `"%{ if KEY != "" }a%{ endif }"`,
		} {
			for _, text := range []string{
				withOutput("file", "path = "+expr),
				withOutput("s3", "prefix = "+expr, "rotate { max_rows = 1 }"),
				withOutput("rolling_file", `path = "x"`, "first_line = "+expr),
				withOutput("file", `path = "x"`, `format = "csv"`, `columns = { (`+expr+`) = "json" }`),
				withInput("file", `path = "x"`, "exclude = ["+expr+"]"),
				block(`connection "file" "c"`, "root = "+expr),
				connections + block(`pipeline "p"`, "for_each = toset(["+expr+"])", fileInput, fileOutput),
			} {
				wantOneError(t, text+sensitiveVariable+locals, opts, "declare a variable block")
			}
		}
		mustLoad(t, withOutput("file", "path = local.mixed.public")+locals, opts)
		mustLoad(t, connections+locals+"\n"+block(`pipeline "p"`, "for_each = { a = local.mixed }",
			block(`input "http" "in"`, `listen = ":80"`, "token = each.value.private", `path = "/${each.value.public}"`), fileOutput), opts)
	}
}

func TestAnEndpointMayBeSensitive(t *testing.T) {
	c := mustLoad(t, s3("endpoint = URL"), schema.Options{Env: env("URL", "https://store.internal:9000")})
	if s := setting(t, c.Connections[0].Header(), "endpoint"); !s.Sensitive || s.Value != secret.Hidden || s.Secret.Reveal() != "https://store.internal:9000" {
		t.Errorf("got %+v", s)
	}
	if got := c.Redact("lookup store.internal: no such host"); strings.Contains(got, "store") {
		t.Errorf("redacted to %q", got)
	}
}

// leaks returns all that is shown of diags if it has a piece of the password
// "hunter2" or of the key "AKIAHUNTER2X", and otherwise "".
func leaks(c *schema.Config, diags hcl.Diagnostics) string {
	pieces := []string{printed(c, diags)}
	for _, d := range diags {
		described, _ := json.Marshal(c.Describe(d))
		pieces = append(pieces, string(described), d.Error())
	}
	shown := strings.Join(pieces, "")
	if lower := strings.ToLower(shown); strings.Contains(lower, "hunt") || strings.Contains(lower, "nter2") {
		return shown
	}
	return ""
}

func TestErrorsDoNotShowCredentials(t *testing.T) {
	key := func(lines ...string) string { return s3(append([]string{`access_key_id = "id"`}, lines...)...) }
	texts := []string{
		key(`secret_acess_key = "hunter2"`),
		s3(`password = "hunter2"`),
		s3(`access_key_id = AKIAHUNTER2X`, `secret_access_key = "x"`),
		key(`region = "eu`, `secret_access_key = "hunter2"`),
		key(`region = "eu" secret_access_key = "hunter2"`),
		key(`region = "eu secret_access_key "hunter2"`),
		key(`secret_access_key "hunter2"`),
		key(`secret_access_key: hunter2`),
		key(`secret_access_key = "a"`, `secret_access_key = "hunter2"`),
		key(`secret_access_key = "a"`, `hunter2`),
		key(`secret_access_key = "a"`, `hunter2=`),
		s3(`region = 1 + true # was hunter2`),
		s3(`endpoint = "https://me:hunter2@host"`),
		s3(`endpoint = "me:hunter2@host"`),
		s3(`endpoint = "https://me:hunter2@host`),
		s3(`endpoint = "https://host?token=hunter2"`),
		s3(`region = tonumber(sensitive("hunter2"))`),
		s3(`region = tonumber(upper(KEY))`),
		s3(`region = regex("(${upper(KEY)}", "a")`),
		s3(`region = { for k in [KEY, KEY] : upper(k) => 1 }`),
		s3(`region = try(tonumber(upper(KEY)))`),
		`connection "s3" "c" { bucket = 1, secret_access_key = "hunter2" }`,
		block(`variable "key"`, `sensitive = true`, `type = number`, `default = "hunter2"`),
		block(`variable "key"`, `sensitive = true`, `default = hunter2`),
		block(`variable "key"`, `default = "hunter2`, `sensitive = true`),
		block(`variable "key"`, `sensitive = true`, `default = "hunter2"`, block("validation", `condition = var.key != "hunter2"`, `error_message = upper(var.key)`)),
		block("locals", `path = "hunter2`),
		block("locals", `key = tonumber("hunter2")`),
		block("locals", `key = "hunter2"`, `key = "hunter2"`),
		block(`pipeline "p"`, `for_each = [{ token = "hunter2" }]`),
	}
	for _, value := range []string{
		`"hunter2`, `hunter2`, `hunter2"`, `'hunter2'`, `“hunter2”`, `["hunter2"]`, `"hunter2" + 1`, `"hunter2" "x"`, `hun/ter2+hunter2`, `a.hunter2.b`, `p@hunter2`,
		`"a\hunter2"`, `"a${hunter2}"`, `"a%{hunter2}"`, `"a${hunter2"`, `"a"hunter2"`, `uper("hunter2")`, `tonumber("hunter2")`, `a#hunter2`, `hunter2(1)`,
		"<<EOT\nhunter2", "<<EOT\nhunter2\nEOT", "<<EOT\nhunter2 ${x y}\nEOT", "<<EOT\nhunter2 ${nope}\nEOT", "\n\"hunter2\"",
	} {
		texts = append(texts, key("secret_access_key = "+value))
	}
	for _, text := range texts {
		c, diags := load(t, text, schema.Options{Env: env("KEY", "hunter2")})
		if shown := leaks(c, diags); shown != "" || !diags.HasErrors() {
			t.Errorf("%s\ngave:\n%s", text, shown)
		}
	}
}

func TestValuesOfVariablesAreNotShown(t *testing.T) {
	path := filepath.Join(t.TempDir(), "vars.hcl")
	var cases []schema.Options
	for _, arg := range []string{"key=hunter2", `key=["hunter2`, "kee=hunter2", "hunter2", "hunter2==", "key:hunter2=x"} {
		cases = append(cases, schema.Options{Vars: []string{arg}})
	}
	for i, content := range []string{`key = "hunter2"`, `key = hunter2`, `key = "hunter2`, `kee = "hunter2"`, `path = "hunter2" x`, `{"key": "hunter2"}`} {
		path := fmt.Sprint(path, i)
		testkit.WriteFile(t, path, content)
		cases = append(cases, schema.Options{VarFiles: []string{path}})
	}
	for _, opts := range append(cases, schema.Options{Env: env("KAYAK_VAR_key", "hunter2")}) {
		c, diags := load(t, block(`variable "key"`, "sensitive = true", "type = list(number)", "default = []"), opts)
		if shown := leaks(c, diags); shown != "" || !diags.HasErrors() {
			t.Errorf("%+v gave:\n%s", opts, shown)
		}
	}
}

func TestNoSlipOfTheKeyboardShowsACredential(t *testing.T) {
	sound := s3(`region = "eu"`, `access_key_id = "AKIAHUNTER2X"`, `secret_access_key = "hunter2"`, `endpoint = "https://host"`) +
		block("locals", `token = "hunter2"`, "key = <<EOT\nhunter2\nEOT") + sensitiveVariable +
		connections + http("p", `listen = ":80"`, `token = local.token`, `hmac_secret = "hunter2"`)
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		text := sound
		for range rapid.IntRange(1, 2).Draw(r, "slips") {
			at := rapid.IntRange(0, len(text)-1).Draw(r, "at")
			typed := rapid.SampledFrom([]string{"", "", `"`, "\n", "{", "}", "=", "#", "/*", "${", "(", "x", " ", `\`}).Draw(r, "typed")
			text = text[:at] + typed + text[at+rapid.IntRange(0, 1).Draw(r, "erased"):]
		}
		testkit.WriteFile(t, filepath.Join(dir, "main.hcl"), text)
		if shown := leaks(schema.Load(dir, schema.Options{Env: env()})); shown != "" {
			r.Fatalf("%s\ngave:\n%s", text, shown)
		}
	})
}

func TestAPathThatComesFromASecretIsNotQuoted(t *testing.T) {
	text := s3(`access_key_id = "id"`, "secret_access_key = file(base64decode(KEY))")
	opts := schema.Options{Env: env("KEY", "aHVudGVyMg==")}
	wantOneError(t, text, opts, "path comes from a secret")
	if shown := leaks(load(t, text, opts)); shown != "" {
		t.Errorf("shown:\n%s", shown)
	}
}
