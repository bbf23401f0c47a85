package plan_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"kayak/internal/state"
	"kayak/internal/testkit"
)

func TestAPlaceThatCannotTakeRowsIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ root, output, want string }{
		"a root outside":           {"outside", writes("file", "out"), "outside the data directory"},
		"a root linked outside":    {"data/away", writes("file", "out"), "outside the data directory"},
		"a root with no write bit": {"data/shut", writes("file", "out"), "not writable by anybody"},
		"a new root under that":    {"data/shut/new", writes("file", "out"), "not writable by anybody"},
		"a root under a file":      {"data/file/new", writes("file", "out"), "is a file, where a directory is needed"},
		"a path linked outside":    {"data", writes("file", "away/new"), "outside the root"},
		"a file linked outside":    {"data", writes("single_file", "leak"), "outside the root"},
		"a dangling link":          {"data", writes("file", "dangling"), "which does not exist"},
		"a path with no write bit": {"data", writes("file", "shut"), "not writable by anybody"},
		"a name that is too long":  {"data", writes("file", "new/"+strings.Repeat("n", 256)), "longer than 255 bytes"},
		"a directory as the file":  {"data", writes("rolling_file", "dir"), "is a directory"},
		"a pipe as the file":       {"data", writes("rolling_file", "pipe"), "not a regular file"},
		"a read-only file":         {"data", writes("rolling_file", "file"), "not writable by anybody"},
		"a declaration":            {"data", writes("rolling_file", "hard"), "would overwrite a declaration"},

		"a new path":             {root: "data/new", output: writes("file", "a/b/c")},
		"a link within the root": {root: "data", output: writes("file", "near")},
		"a file to be replaced":  {root: "data", output: writes("single_file", "file")},
	} {
		t.Run(name, func(t *testing.T) {
			opts := enter(t)
			mkdir(t, "data/dir")
			testkit.WriteFile(t, "outside/file", "")
			testkit.WriteFile(t, "main.hcl", "")
			testkit.Must(t, os.Link("main.hcl", "data/hard"))
			testkit.Must(t, os.Mkdir("data/shut", 0o555))
			testkit.Must(t, os.WriteFile("data/file", nil, 0o444))
			testkit.Must(t, unix.Mkfifo("data/pipe", 0o644))
			for link, target := range map[string]string{"away": "../outside", "leak": "../outside/file", "dangling": "../nowhere", "near": "dir"} {
				symlink(t, target, "data/"+link)
			}
			wantError(t, makePlan(t, opts, `connection "file" "local" { root = "`+c.root+`" }`,
				pipeline("a", reads("in.ndjson", `read_strategy = "earliest"`), c.output)), c.want)
		})
	}
}

func TestNoOutputReachesTheStateOrTheDeclarations(t *testing.T) {
	opts := enter(t)
	for _, opts.Offline = range []bool{false, true} {
		opts.Sandbox.DataDir = map[bool]string{false: ".", true: ""}[opts.Offline]
		for output, want := range map[string]string{
			writes("file", ".kayak/pipelines"): "in the state directory",
			writes("rolling_file", ".kayak"):   "holds the declarations",
			writes("rolling_file", "new.hcl"):  "holds the declarations",
			writes("file", "beside"):           "",
		} {
			wantError(t, makePlan(t, opts, `connection "file" "local" { root = "." }`, pipeline("a", reads("in.ndjson"), output)), want)
		}
	}
}

func TestAnInputWithNothingToReadSaysWhy(t *testing.T) {
	opts := enter(t)
	mkdir(t, "logs")
	testkit.Must(t, unix.Mkfifo("pipe", 0o644))
	reading := func(glob string) string { return local + pipeline("a", reads(glob), writes("file", "out")) }

	wantWarning(t, makePlan(t, opts, reading("logs/*")), "matches no file yet")
	wantError(t, makePlan(t, opts, reading("logs")), "end a directory with a glob")
	wantError(t, makePlan(t, opts, reading("pipe")), `input "stdin"`)
	wantError(t, makePlan(t, opts, reading("~/logs/*")), "home directory")
	wantError(t, makePlan(t, opts, reading(".kayak/*.log")), "lies in the state directory")
	wantWarning(t, makePlan(t, opts, reading(".kayak/rejects/other/*")), "matches no file yet")
	opts.Once = true
	wantError(t, makePlan(t, opts, reading("logs/*")), "--once waits for none")
}

func TestAPortThatIsTakenIsRefused(t *testing.T) {
	opts := enter(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	declared := local + pipeline("a", listens(listener.Addr().String()), writes("file", "out"))
	wantError(t, makePlan(t, opts, declared), "in use by another program")
	running := applied(t, declared)
	wantError(t, makePlan(t, opts, declared), "in use by another program")

	reload := opts
	reload.Applying, reload.Running = true, running
	wantText(t, makePlan(t, reload, strings.Replace(declared, `"out"`, `"new"`, 1)), "held by the running kayak")

	testkit.Must(t, listener.Close())
	wantText(t, makePlan(t, opts, declared), "is free")
}

func TestAnotherWorkingDirectoryMattersOnlyToRelativePaths(t *testing.T) {
	opts := enter(t)
	home, err := os.Getwd()
	testkit.Must(t, err)
	opts.Offline, opts.Sandbox.DataDir, opts.State = true, "", state.Dir(home)+"/"+stateDir
	for start, want := range map[string]string{"": "Another working directory", home + "/": ""} {
		t.Chdir(home)
		declared := strings.Replace(local, "data", start+"data", 1) + pipeline("a", reads(start+"in.ndjson"), writes("file", "out"))
		applied(t, declared)
		wantWarning(t, makePlan(t, opts, declared), "")
		t.Chdir(t.TempDir())
		wantWarning(t, makePlan(t, opts, declared), want)
	}
}

func TestDamagedStateIsRefusedWithItsRemedy(t *testing.T) {
	opts := enter(t)
	declared := local + pipeline("a", reads("in.ndjson"), writes("file", "out"))
	applied(t, declared)
	for content, want := range map[string]string{`{"version":`: "remove it, which loses no cursor", `{"version":999,"blocks":7}`: "newer"} {
		testkit.WriteFile(t, ".kayak/applied.json", content)
		wantError(t, makePlan(t, opts, declared), want)
	}
	testkit.Must(t, os.Remove(".kayak/applied.json"))
	copies, err := os.ReadDir(stateDir.Pipeline("a"))
	testkit.Must(t, err)
	for _, c := range copies {
		if !c.IsDir() {
			testkit.WriteFile(t, stateDir.Pipeline("a")+"/"+c.Name(), "damaged")
		}
	}
	wantError(t, makePlan(t, opts, declared), "Unreadable checkpoint")
}
