package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"kayak/internal/testkit"
)

const workflow = "../examples/github-actions/kayak-plan.yml"

func TestTheWorkflowPassesActionlint(t *testing.T) {
	t.Parallel()
	if out, err := exec.Command(testkit.Program(t, "actionlint"), workflow).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestTheWorkflowPlansAPullRequestAgainstItsBase(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	type step struct{ ID, Run string }
	var parsed struct {
		Jobs map[string]struct{ Steps []step }
	}
	testkit.Must(t, yaml.Unmarshal([]byte(testkit.ReadFile(t, workflow)), &parsed))
	steps := parsed.Jobs["plan"].Steps
	script := steps[slices.IndexFunc(steps, func(s step) bool { return s.ID == "plan" })].Run

	declared := tail("a", toDisk("out"))
	for name, c := range map[string]struct {
		proposed string
		code     int
		says     string
	}{
		"an addition": {declared + tail("b", toDisk("new")), 0, "**Plan: 1 to add, 0 to change, 0 to destroy.**"},
		"a rename":    {strings.Replace(declared, `"a"`, `"b"`, 1), 1, "from = pipeline.a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, declared)
			p.write("proposed", c.proposed)
			p.write("meanwhile", tail("c", toDisk("other")))
			p.env = []string{"PATH=" + binDir + ":" + os.Getenv("PATH"), "DECLARATIONS=conf", "RUNNER_TEMP=" + p.dir, "GITHUB_STEP_SUMMARY=" + p.path("summary")}
			// This is how GitHub runs a step with "shell: bash".
			cmd := exec.Command(testkit.Program(t, "bash"), "-e", "-o", "pipefail", "-c", `
				git config --global user.name test; git config --global user.email test@example.com
				git init -q -b main; git add conf; git commit -q -m Base
				git switch -q -c proposal; cp proposed conf/main.hcl; git commit -q -a -m Proposal
				git switch -q main; cp meanwhile conf/more.hcl; git add conf; git commit -q -m Meanwhile
				git merge -q -m Merge proposal
				git clone -q --depth 2 "file://$PWD" checkout; cd checkout
				`+script)
			cmd.Dir, cmd.Env = p.dir, p.command().Env
			p.launch(cmd).exits(c.code)
			wantText(t, testkit.ReadFile(t, p.path("plan.md")), "### kayak plan", c.says)
			wantText(t, testkit.ReadFile(t, p.path("summary")), c.says)
		})
	}
}
