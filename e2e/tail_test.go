package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"kayak/apply/status"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

// reading declares the pipeline "a", which lands one input in data/out.
func reading(kind string, settings ...string) string {
	return fmt.Sprintf("pipeline \"a\" {\n  input %q \"in\" {\n    %s\n  }\n%s}\n", kind, strings.Join(settings, "\n    "), toDisk("out"))
}

// logWriter appends a row at a time to a log, as a service does.
type logWriter struct {
	sync.Mutex
	file    *os.File
	written int
}

func (w *logWriter) reopen(p *project) {
	file, err := os.OpenFile(p.path("logs/app.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	testkit.Must(p.t, err)
	w.Lock()
	defer w.Unlock()
	w.file.Close()
	w.file = file
}

func startWriter(p *project) (w *logWriter, stop func()) {
	w = &logWriter{}
	w.reopen(p)
	var running sync.WaitGroup
	stopping := make(chan struct{})
	running.Go(func() {
		defer func() { w.file.Close() }()
		for {
			select {
			case <-stopping:
				return
			case <-time.After(100 * time.Microsecond):
			}
			w.Lock()
			if _, err := w.file.WriteString(rows(w.written, w.written+1)); err != nil {
				p.t.Error(err)
			}
			w.written++
			w.Unlock()
		}
	})
	stop = sync.OnceFunc(func() { close(stopping); running.Wait() })
	p.t.Cleanup(stop)
	return w, stop
}

func TestLogrotateUnderASteadyWriterCostsNoRow(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"create", "create compress", "create compress delaycompress", "copytruncate", "copytruncate compress"} {
		for _, glob := range []string{"app.log", "app.log*"} {
			t.Run(mode+" "+glob, func(t *testing.T) {
				t.Parallel()
				logrotate := testkit.Program(t, "logrotate")
				p := newProject(t, reading("file", fmt.Sprintf(`path = "logs/%s"`, glob)))
				p.write("logs/app.log", "")
				p.write("rotate.conf", fmt.Sprintf("%q {\nrotate 99\n%s\n}\n", p.path("logs/app.log"), strings.ReplaceAll(mode, " ", "\n")))
				w, stopWriter := startWriter(p)
				k := p.apply()
				p.awaitRead("a", 1)
				for round := range 9 {
					time.Sleep(60 * time.Millisecond)
					if round%4 == 2 {
						k.kill()
					}
					out, err := exec.Command(logrotate, "--force", "--state", p.path("rotate.state"), p.path("rotate.conf")).CombinedOutput()
					if err != nil {
						t.Fatalf("%v: %s", err, out)
					}
					if w.reopen(p); round%4 == 3 {
						k = p.apply()
					}
				}
				stopWriter()
				p.awaitStatus("a", "kayak to run", inPhase(state.Running))
				k.stop()
				testkit.Eventually(t, "the last run to end", p.apply("--once").ended)

				// Logrotate itself destroys what is written after it has copied a log,
				// until it truncates or deletes it. Kayak may have read that in time.
				got, kept := lineCounts(p.parts("data/out").joined()), lineCounts(p.keptLogs())
				for line := range strings.Lines(rows(0, w.written)) {
					if n := got[line]; n > 1 || n < kept[line] {
						t.Fatalf("%q landed %d times", line, n)
					}
					delete(got, line)
				}
				if len(got) > 0 {
					t.Errorf("%d rows are torn", len(got))
				}
				if gaps := p.lostBytes(); len(kept) == w.written && gaps > 0 {
					t.Errorf("nothing was lost, and yet %d bytes are reported", gaps)
				}
				t.Logf("of %d rows, logrotate kept %d and kayak landed %d", w.written, len(kept), strings.Count(p.parts("data/out").joined(), "\n"))
			})
		}
	}
}

func lineCounts(text string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(text) {
		counts[line]++
	}
	return counts
}

// keptLogs returns the lines in all generations of the log.
func (p *project) keptLogs() string {
	var all strings.Builder
	for name, data := range p.parts("logs") {
		text := string(data)
		if filepath.Ext(name) == ".gz" {
			text = readPart(p.t, "log.ndjson.gz", data)
		}
		all.WriteString(text[:strings.LastIndexByte(text, '\n')+1])
	}
	return all.String()
}

func TestThousandsOfFilesArriveUnderASmallHandleLimit(t *testing.T) {
	t.Parallel()
	const quiet = 5000
	p := newProject(t, reading("file", `path = "logs/**/*.log"`))
	name := func(n int) string { return fmt.Sprintf("logs/%d/%d.log", n%10, n) }
	for n := range quiet {
		p.write(name(n), rows(n, n+1))
	}
	k := p.launch(p.withHandles(128, p.command("apply", "conf", "--data-dir", "data")))

	// The busy file goes on until every quiet one has been heard twice.
	written := 2 * quiet
	busyUntil := func(n int) {
		testkit.Eventually(t, "the quiet files", func() bool {
			p.append("logs/busy.log", rows(written, written+1000))
			written += 1000
			return strings.Contains(p.parts("data/out").joined(), rows(n, n+1))
		})
	}
	busyUntil(quiet - 1)
	for n := range quiet {
		p.append(name(n), rows(quiet+n, quiet+n+1))
	}
	busyUntil(2*quiet - 1)
	p.awaitRead("a", written)

	testkit.Must(t, os.RemoveAll(p.path("logs")))
	testkit.Eventually(t, "the handles of deleted files to close", func() bool {
		handles, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", k.cmd.Process.Pid))
		for _, handle := range handles {
			if target, _ := os.Readlink(handle); strings.Contains(target, "/logs/") {
				return false
			}
		}
		return true
	})
	if out := k.stop(); strings.Contains(out, "too many open files") {
		t.Error("kayak ran out of handles")
	}
	wantEachOnce(t, p.parts("data/out").joined(), rows(0, written))
}

func TestStatusReportsRowsDeletedUnread(t *testing.T) {
	t.Parallel()
	p := newProject(t, tail("a", toDisk("out")))
	p.write("a.ndjson", rows(0, 10)+`{"half":`)
	p.once()
	testkit.Must(t, os.Remove(p.path("a.ndjson")))
	p.write("a.ndjson", rows(10, 20))
	wantText(t, p.apply("--once").exits(1), "a.ndjson", "before it was read to its end")
	wantRows(t, p.parts("data/out").joined(), rows(0, 20))
	if lost := p.lostBytes(); lost != int64(len(`{"half":`)) {
		t.Errorf("%d bytes are reported lost", lost)
	}
}

func TestStatusShowsAFileThatDoesNotSuitItsSettings(t *testing.T) {
	t.Parallel()
	p := newProject(t, reading("file", `path = "a.csv"`, `format = "csv"`))
	p.write("a.csv", "a;b\n1;2\n")
	k := p.apply()
	p.awaitStatus("a", "the remedy", func(s status.Pipeline) bool {
		return inPhase(state.Degraded)(s) && strings.Contains(s.LastError, `delimiter = ";"`)
	})
	p.declare(reading("file", `path = "a.csv"`, `format = "csv"`, `delimiter = ";"`))
	p.awaitRows("data/out", 1)
	k.stop()
	wantRows(t, p.parts("data/out").joined(), `{"a":"1","b":"2"}`+"\n")
}

func (p *project) lostBytes() (n int64) {
	for _, gap := range p.status().Pipelines[0].Gaps {
		n += gap.Bytes
	}
	return n
}
