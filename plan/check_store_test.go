package plan_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
	"kayak/plan"
)

// uploaders returns n pipelines that take turns among the prefixes and connections.
func uploaders(t *testing.T, n, prefixes int, connections ...string) string {
	testkit.WriteFile(t, "in.ndjson", "")
	var all strings.Builder
	for i := range n {
		all.WriteString(pipeline(fmt.Sprint("p", i), reads("in.ndjson"), uploads(connections[i%len(connections)], fmt.Sprint("dir", i%prefixes))))
	}
	return all.String()
}

func TestEachDistinctTargetIsProbedOnceAndAllAtOneTime(t *testing.T) {
	const targets = 5
	opts, store := enter(t), s3test.Fake(t)
	var arrived atomic.Int32
	together := make(chan struct{})
	store.Inject(s3test.Intercept(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		if arrived.Add(1) == targets {
			close(together)
		}
		select {
		case <-together:
			next(w, r)
		case <-r.Context().Done():
		}
	}).On(s3test.UploadPart))

	opts.Strict = true
	wantError(t, makePlan(t, opts, store.HCL("one"), store.HCL("same"), uploaders(t, 40, targets, "one", "same")), "")
	if n := len(store.Requests(s3test.UploadPart)); n != targets {
		t.Errorf("%d probes, want %d", n, targets)
	}
}

func TestASilentStoreIsOneErrorAndHoldsUpNoOther(t *testing.T) {
	opts, silent, sound := enter(t), s3test.Fake(t), s3test.Fake(t)
	silent.Inject(s3test.Hang())
	cfg := load(t, silent.HCL("silent"), sound.HCL("sound"), uploaders(t, 200, 200, "silent"), pipeline("other", reads("in.ndjson"), uploads("sound", "out")))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	p := plan.Make(ctx, cfg, opts)
	wantError(t, p, "connection.s3.silent: the store did not answer in time")
	wantText(t, p, "ok          pipeline.other.output.s3.sound credential")
	if n := len(silent.Requests()); n >= 200 {
		t.Errorf("all %d prefixes waited on the store", n)
	}
}

func TestAStoreThatIsDownStopsOnlyWhatWasNeverApplied(t *testing.T) {
	const down = "Store cannot be reached"
	opts, store := enter(t), s3test.Fake(t)
	store.Inject(s3test.Hang())
	declared := store.HCL("lake") + uploaders(t, 1, 1, "lake")
	run := func() *plan.Plan {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		return plan.Make(ctx, load(t, declared), opts)
	}
	opts.Applying = true
	wantError(t, run(), down)

	applied(t, declared)
	p := run()
	wantError(t, p, "")
	wantWarning(t, p, down)

	opts.Applying = false
	wantError(t, run(), down)
}

func TestAnAnswerThatProvesNothingIsUnverified(t *testing.T) {
	opts, store := enter(t), s3test.Fake(t)
	store.Inject(s3test.Answer(http.StatusNotImplemented, "NotImplemented"))
	declared := store.HCL("lake") + uploaders(t, 1, 1, "lake")
	p := makePlan(t, opts, declared)
	wantError(t, p, "")
	wantText(t, p, "unverified  pipeline.p0.output.s3.lake credential: the store answered 501")
	opts.Strict = true
	wantError(t, makePlan(t, opts, declared), "Unverified under --strict")
}

func TestOfflineSendsNoRequest(t *testing.T) {
	opts, store := enter(t), s3test.Fake(t)
	opts.Offline = true
	p := makePlan(t, opts, store.HCL("lake"), uploaders(t, 1, 1, "lake"))
	if got := append(messages(p, hcl.DiagError), messages(p, hcl.DiagWarning)...); len(store.Requests()) > 0 || len(got) > 0 {
		t.Errorf("sent %v, and said %q", store.Requests(), got)
	}
}
