package file

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/notify"
	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/schema"
)

var hub *notify.Hub

func TestMain(m *testing.M) {
	hub = notify.New()
	goleak.VerifyTestMain(m, goleak.Cleanup(func(code int) { hub.Close(); os.Exit(code) }), goleak.IgnoreCurrent())
}

// quickTiming polls so rarely that only a notice can explain a row's arrival.
var quickTiming = timing{
	slowPoll: time.Hour, fastPoll: 5 * time.Millisecond, settle: usualTiming.settle,
	finish: 30 * time.Millisecond, deleted: 20 * time.Millisecond, moved: 200 * time.Millisecond,
}

// landed is all that a pipeline would hold.
type landed struct {
	rows    []string // with their newlines
	rejects []batch.Reject
	gaps    []state.Gap
	cursors state.Cursors
}

// rig is a directory of logs, and a pipeline that can be stopped and killed.
type rig struct {
	t      *testing.T
	dir    string
	blocks []*schema.FileInput
	shared *Shared
	runs   int
	stop   func()

	mu    sync.Mutex
	input inputs.Input
	now   landed
	saved landed
	// limit, if set, makes Send wait once that many rows have landed.
	limit int
	logs  bytes.Buffer
}

func newRig(t *testing.T, globs ...string) *rig {
	r := &rig{t: t, dir: resolve(t.TempDir()), shared: NewShared(hub), stop: func() {}}
	r.shared.timing = quickTiming
	r.declare(globs...)
	t.Cleanup(func() {
		if r.stop(); t.Failed() {
			t.Logf("gaps: %+v\nlogs: %s", r.now.gaps, &r.logs)
			for _, id := range slices.Sorted(maps.Keys(r.now.cursors.Files)) {
				c := r.now.cursors.Files[id]
				t.Logf("cursor %d: %s, %d lines, %d bytes unread, gone: %t", id, filepath.Base(c.Path), c.Line, c.Unread, c.Gone != 0)
			}
		}
	})
	return r
}

func (r *rig) declare(globs ...string) {
	r.blocks = nil
	for _, glob := range globs {
		r.blocks = append(r.blocks, &schema.FileInput{
			Path: r.path(glob), ReadStrategy: schema.ReadCommitted,
			Format: "ndjson", Charset: "utf-8", Delimiter: ",", HasHeader: true,
		})
	}
}

// Send implements inputs.Sink.
func (r *rig) Send(ctx context.Context, b *batch.Batch) error {
	for r.isFull() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
	if b.Decode != nil {
		b.Decode(b)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.now.rows = slices.AppendSeq(r.now.rows, strings.Lines(string(b.Data)))
	r.now.rejects, r.now.gaps = append(r.now.rejects, b.Rejects...), append(r.now.gaps, b.Gaps...)
	b.Advance(&r.now.cursors)
	b.Release()
	return nil
}

func (r *rig) isFull() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.limit > 0 && len(r.now.rows) >= r.limit
}

func (r *rig) setLimit(rows int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limit = rows
}

// Write takes the logs.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs.Write(p)
}

// snapshot returns what has landed, with the cursors as a checkpoint keeps them.
func (r *rig) snapshot() landed {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := landed{rows: slices.Clip(r.now.rows), rejects: slices.Clip(r.now.rejects), gaps: slices.Clip(r.now.gaps)}
	data, err := json.Marshal(r.now.cursors)
	testkit.Must(r.t, err)
	testkit.Must(r.t, json.Unmarshal(data, &s.cursors))
	return s
}

func (r *rig) newInput(once bool) inputs.Input {
	r.input = New(r.blocks, inputs.Env{
		Cursors: r.snapshot().cursors, Run: fmt.Sprint("run", r.runs), Once: once,
		StateDir: r.path(".kayak"), Log: slog.New(slog.NewTextHandler(r, nil)),
	}, r.shared)
	return r.input
}

// start is a new start of kayak.
func (r *rig) start() {
	r.runs++
	r.reload()
}

// reload starts the pipeline again within the same process.
func (r *rig) reload() {
	r.stop()
	ctx, cancel := context.WithCancel(context.Background())
	input, done := r.newInput(false), make(chan error)
	go func() { done <- input.Run(ctx, r) }()
	r.stop = sync.OnceFunc(func() {
		cancel()
		testkit.Must(r.t, <-done)
	})
}

// startAndLook starts, and waits for the first search to be recorded.
func (r *rig) startAndLook() {
	r.start()
	r.await("the first search", func(l landed) bool { return l.cursors.Run == fmt.Sprint("run", r.runs) })
}

// readSome lands one batch of a file that has more, and stops.
func (r *rig) readSome() {
	r.setLimit(len(r.snapshot().rows) + 1)
	r.start()
	testkit.Eventually(r.t, "a batch", r.isFull)
	r.stop()
	r.setLimit(0)
}

func (r *rig) tryOnce() error {
	r.stop()
	r.runs++
	return r.newInput(true).Run(r.t.Context(), r)
}

func (r *rig) once() {
	r.t.Helper()
	testkit.Must(r.t, r.tryOnce())
}

func (r *rig) checkpoint() { r.saved = r.snapshot() }

// kill loses all since the last checkpoint.
func (r *rig) kill() {
	r.stop()
	r.now = r.saved
	r.now.cursors = r.saved.cursors.Clone()
}

func (r *rig) await(what string, done func(landed) bool) {
	r.t.Helper()
	testkit.Eventually(r.t, what, func() bool { return done(r.snapshot()) })
}

func (r *rig) awaitRows(n int) {
	r.t.Helper()
	r.await(fmt.Sprint(n, " rows"), func(l landed) bool { return len(l.rows) >= n })
}

// settle waits for the rows of want, and then reads whatever else there is.
func (r *rig) settle(want string) landed {
	r.t.Helper()
	r.awaitRows(strings.Count(want, "\n"))
	r.once()
	return r.now
}

// want fails unless just those rows land, in order, with no reject and no known loss.
func (r *rig) want(rows string) {
	r.t.Helper()
	got := r.settle(rows)
	sameRows(r.t, got.rows, slices.Collect(strings.Lines(rows)))
	r.wantNoLoss()
}

// wantEachOnce is want in any order.
func (r *rig) wantEachOnce(rows string) {
	r.t.Helper()
	got := r.settle(rows)
	sameRows(r.t, slices.Sorted(slices.Values(got.rows)), slices.Sorted(strings.Lines(rows)))
	r.wantNoLoss()
}

func (r *rig) wantNoLoss() {
	r.t.Helper()
	if len(r.now.rejects) > 0 || r.lostBytes() > 0 {
		r.t.Fatalf("rejects %.500q, and %d bytes lost", fmt.Sprint(r.now.rejects), r.lostBytes())
	}
}

func (r *rig) lostBytes() (n int64) {
	for _, gap := range r.snapshot().gaps {
		n += gap.Bytes
	}
	return n
}

func sameRows(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d of %d is %q, want %q of %d", i, len(got), got[i], want[i], len(want))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d rows landed, want %d", len(got), len(want))
	}
}

// rows returns the numbered rows from to to, exclusive.
func rows(from, to int) string {
	var out strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&out, `{"n":%d,"text":"é%s"}`+"\n", n, strings.Repeat("x", 100+n%23))
	}
	return out.String()
}

// many rows make more than two batches.
const many = 10_000

func (r *rig) path(name string) string     { return filepath.Join(r.dir, name) }
func (r *rig) read(name string) string     { return testkit.ReadFile(r.t, r.path(name)) }
func (r *rig) write(name, content string)  { testkit.WriteFile(r.t, r.path(name), content) }
func (r *rig) append(name, content string) { testkit.AppendFile(r.t, r.path(name), content) }
func (r *rig) rename(from, to string)      { testkit.Must(r.t, os.Rename(r.path(from), r.path(to))) }
func (r *rig) remove(name string)          { testkit.Must(r.t, os.Remove(r.path(name))) }
func (r *rig) truncate(name string)        { testkit.Must(r.t, os.Truncate(r.path(name), 0)) }

func (r *rig) copyTruncate(name, to string) {
	r.write(to, r.read(name))
	r.truncate(name)
}

// link points name at target in one step.
func (r *rig) link(target, name string) {
	testkit.Must(r.t, os.Symlink(target, r.path(".link")))
	r.rename(".link", name)
}

// compress does what gzip does: it writes in pieces, keeps the time, and deletes.
func (r *rig) compress(name string) {
	r.writeCompressed(name)
	r.remove(name)
}

func (r *rig) writeCompressed(name string) {
	info, err := os.Stat(r.path(name))
	testkit.Must(r.t, err)
	packed := gzipped(r.read(name))
	for _, piece := range []string{"", packed[:10], packed[10 : len(packed)/2+5], packed[len(packed)/2+5:]} {
		r.append(name+".gz", piece)
	}
	testkit.Must(r.t, os.Chtimes(r.path(name+".gz"), info.ModTime(), info.ModTime()))
}

func gzipped(content string) string {
	var out bytes.Buffer
	z, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = z.Write([]byte(content)) // a Buffer cannot fail
	z.Close()
	return out.String()
}
