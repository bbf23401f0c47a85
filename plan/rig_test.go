package plan_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/plan"
	"kayak/schema"
)

const (
	stateDir = state.Dir(".kayak")

	local = `connection "file" "local" { root = "data" }` + "\n"
)

// enter moves the test to an empty directory, and returns the options that plan there.
func enter(t testing.TB) plan.Options {
	t.Chdir(t.TempDir())
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	return plan.Options{State: stateDir, Sandbox: sandbox.Sandbox{DataDir: "data", StateDir: string(stateDir), Declarations: "."}}
}

func load(t testing.TB, declarations ...string) *schema.Config {
	t.Helper()
	testkit.WriteFile(t, "main.hcl", strings.Join(declarations, "\n"))
	cfg, diags := schema.Load(".", schema.Options{})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return cfg
}

func makePlan(t testing.TB, opts plan.Options, declarations ...string) *plan.Plan {
	t.Helper()
	return plan.Make(t.Context(), load(t, declarations...), opts)
}

// applied leaves the state that applying the declarations would, and returns them.
func applied(t testing.TB, declarations ...string) *schema.Config {
	t.Helper()
	cfg := load(t, declarations...)
	testkit.Must(t, plan.Make(t.Context(), cfg, plan.Options{State: stateDir, Offline: true}).Record(stateDir))
	for _, pl := range cfg.Pipelines {
		_, err := stateDir.Resume(pl.Name)
		testkit.Must(t, err)
	}
	return cfg
}

func pipeline(name string, blocks ...string) string {
	return fmt.Sprintf("pipeline %q {\n%s\n}\n", name, strings.Join(blocks, "\n"))
}

func hclBlock(header string, lines ...string) string {
	return header + " {\n" + strings.Join(lines, "\n") + "\n}"
}

func reads(glob string, more ...string) string {
	return hclBlock(`input "file" "app"`, append(more, fmt.Sprintf("path = %q", glob))...)
}

func listens(address string) string {
	return hclBlock(`input "http" "hook"`, fmt.Sprintf("listen = %q", address))
}

// writes returns an output of a kind, named after the kind, on connection.file.local.
func writes(kind, path string, more ...string) string {
	return hclBlock(fmt.Sprintf("output %q %[1]q", kind), append(more, "connection = connection.file.local", fmt.Sprintf("path = %q", path))...)
}

// uploads returns output.s3.<connection>.
func uploads(connection, prefix string) string {
	return hclBlock(fmt.Sprintf(`output "s3" %q`, connection),
		"connection = connection.s3."+connection, fmt.Sprintf("prefix = %q", prefix), "rotate { max_rows = 10 }")
}

func symlink(t *testing.T, target, link string) {
	t.Helper()
	testkit.Must(t, os.Symlink(target, link))
}

func mkdir(t *testing.T, dir string) {
	t.Helper()
	testkit.Must(t, os.MkdirAll(dir, 0o755))
}

func text(t testing.TB, p *plan.Plan) string {
	t.Helper()
	var b strings.Builder
	testkit.Must(t, p.WriteText(&b, false))
	return b.String()
}

func messages(p *plan.Plan, severity hcl.DiagnosticSeverity) (all []string) {
	for _, d := range p.Diagnostics {
		if d.Severity == severity {
			all = append(all, d.Error())
		}
	}
	return all
}

// wantError expects one error that contains want, or none if want is empty.
func wantError(t *testing.T, p *plan.Plan, want string) {
	t.Helper()
	wantOne(t, "errors", messages(p, hcl.DiagError), want)
}

func wantWarning(t *testing.T, p *plan.Plan, want string) {
	t.Helper()
	wantOne(t, "warnings", messages(p, hcl.DiagWarning), want)
}

func wantOne(t *testing.T, what string, got []string, want string) {
	t.Helper()
	if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
		t.Errorf("got the %s %q, want %q", what, got, want)
	}
}

func wantText(t *testing.T, p *plan.Plan, wants ...string) {
	t.Helper()
	got := text(t, p)
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("the plan lacks %q:\n%s", want, got)
		}
	}
}
