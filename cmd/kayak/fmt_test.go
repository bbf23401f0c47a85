package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

const (
	untidy = "connection \"s3\" \"c\" {\nbucket=\"b\"\nsecret_access_key=\"hunter2\" # or hunter3\n}\n"
	tidy   = "connection \"s3\" \"c\" {\n  bucket            = \"b\"\n  secret_access_key = \"hunter2\" # or hunter3\n}\n"
)

// runFmt runs kayak fmt, and returns all that it printed.
func runFmt(t *testing.T, want error, args ...string) string {
	t.Helper()
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(append([]string{"fmt"}, args...))
	root.SetOut(&out)
	root.SetErr(&out)
	if err := root.Execute(); !errors.Is(err, want) {
		t.Fatalf("fmt %v gave %v, want %v:\n%s", args, err, want, &out)
	}
	return out.String()
}

func TestFmtCheckShowsADiffWithoutCredentialsAndChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "main.hcl")
	testkit.WriteFile(t, path, untidy)
	out := runFmt(t, exitUnformatted, "--check", "--diff", filepath.Dir(path))
	if !strings.Contains(out, "-bucket=\"b\"\n") || !strings.Contains(out, "+  secret_access_key = \"***\" # ***\n") || strings.Contains(out, "hunter") {
		t.Errorf("got:\n%s", out)
	}
	if testkit.ReadFile(t, path) != untidy {
		t.Error("the file changed")
	}
}

func TestFmtKeepsLinksModesAndLineEndings(t *testing.T) {
	dir, target := t.TempDir(), filepath.Join(t.TempDir(), "real")
	testkit.WriteFile(t, target, "\ufeff"+strings.ReplaceAll(untidy, "\n", "\r\n"))
	testkit.Must(t, os.Chmod(target, 0o640))
	testkit.Must(t, os.Symlink(target, filepath.Join(dir, "main.hcl")))

	if out := runFmt(t, nil, dir); out != filepath.Join(dir, "main.hcl")+"\n" {
		t.Errorf("listed %q", out)
	}
	info, err := os.Stat(target)
	testkit.Must(t, err)
	if got := testkit.ReadFile(t, target); got != strings.ReplaceAll(tidy, "\n", "\r\n") || info.Mode() != 0o640 {
		t.Errorf("got %q with mode %v", got, info.Mode())
	}
	runFmt(t, nil, "--check", dir)
}

func TestFmtLeavesABrokenFileAloneAndFormatsTheRest(t *testing.T) {
	dir := t.TempDir()
	broken := strings.Replace(untidy, `2"`, "2", 1)
	testkit.WriteFile(t, filepath.Join(dir, "a.hcl"), broken)
	testkit.WriteFile(t, filepath.Join(dir, "b.hcl"), untidy)
	if out := runFmt(t, exitError, dir); !strings.Contains(out, "a.hcl line 3") || strings.Contains(out, "hunter") {
		t.Errorf("got:\n%s", out)
	}
	if testkit.ReadFile(t, filepath.Join(dir, "a.hcl")) != broken || testkit.ReadFile(t, filepath.Join(dir, "b.hcl")) != tidy {
		t.Error("the wrong file changed")
	}
}
