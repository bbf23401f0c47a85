package main

import (
	"flag"
	"net/http"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite the golden files in testdata/script")

// TestMain puts this program on PATH as kayak, for scripts and other tests.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kayak": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		UpdateScripts:       *update,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "AWS_EC2_METADATA_DISABLED=true", "GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
				"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
			env.Values[testKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"needs": needs, "store": startStore, "await": await, "edit": edit, "exits": exits,
		},
	})
}

type testKey struct{}

func testOf(ts *testscript.TestScript) testing.TB { return ts.Value(testKey{}).(testing.TB) }

// "needs PROGRAM" is testkit.Program.
func needs(ts *testscript.TestScript, _ bool, args []string) { testkit.Program(testOf(ts), args[0]) }

// "store" starts an S3 store at $S3_ENDPOINT. "store refusing" starts one that
// passes the probe, and then takes no object.
func startStore(ts *testscript.TestScript, _ bool, args []string) {
	store := s3test.Fake(testOf(ts))
	if len(args) > 0 {
		store.Inject(s3test.Answer(http.StatusForbidden, "AccessDenied").On(s3test.PutObject))
	}
	ts.Setenv("S3_ENDPOINT", store.URL)
}

// "await PATTERN COMMAND..." runs a command until it prints a match.
func await(ts *testscript.TestScript, _ bool, args []string) {
	testkit.Eventually(testOf(ts), args[0], func() bool {
		return ts.Exec(args[1], args[2:]...) == nil && regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout"))
	})
}

// "edit FILE PATTERN REPLACEMENT" replaces each match, of which there must be one.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text, pattern := ts.ReadFile(args[0]), regexp.MustCompile(args[1])
	if !pattern.MatchString(text) {
		ts.Fatalf("%s has no %s", args[0], pattern)
	}
	testkit.WriteFile(testOf(ts), ts.MkAbs(args[0]), pattern.ReplaceAllString(text, args[2]))
}

// "exits CODE COMMAND..." is exec, with the exit code to expect.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("got %s, want %s", got, args[0])
	}
}
