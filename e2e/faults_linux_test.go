package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"kayak/apply/status"
	"kayak/internal/faulty"
	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

var (
	faultSeed      = flag.Uint64("faults.seed", 1, "seed of the fault simulation")
	faultSchedules = flag.Int("faults.schedules", 100, "how many schedules it runs, spread evenly over all steps and faults")
)

// fault is what happens at a step: a call that changes the disk, or a request to S3.
type fault int

const (
	killed      fault = iota // the disk keeps all, and what was not synced stays so
	powerLost                // it keeps only what was synced
	powerFlaky               // it keeps some of the rest too, and tears it
	failsOnce                // with EIO, or is done and loses its reply
	failsAWhile              // the disk is full, or the store is down, for several steps
	faultKinds
)

func (f fault) String() string {
	return [...]string{"killed", "power lost", "power flaky", "fails once", "fails a while"}[f]
}

// A schedule is a fault at one step. Up to two more follow at random, and most
// fall in the recovery.
type schedule struct {
	story story
	step  int // from 1; none if 0
	fault fault
	seed  uint64
}

// TestFaults finds how many steps each story has, and then breaks them in turn.
func TestFaults(t *testing.T) {
	t.Parallel()
	var all []schedule
	for _, story := range stories(t) {
		steps := 0
		if !t.Run(story.name, func(t *testing.T) { steps = simulate(t, schedule{story: story}) }) || t.Skipped() {
			return
		}
		if story.meddles {
			continue
		}
		t.Logf("%s has %d steps", story.name, steps)
		for step := range steps {
			all = append(all, schedule{story: story, step: step + 1})
		}
	}
	count := *faultSchedules
	if testing.Short() {
		count /= 10
	}
	var group errgroup.Group
	group.SetLimit(12) // most of the time goes to kayak's pauses
	for _, i := range rand.New(rand.NewPCG(*faultSeed, 0)).Perm(count) {
		s := all[i*len(all)/count] // with five schedules or more a step, each has every fault
		s.fault, s.seed = fault(i)%faultKinds, *faultSeed<<32+uint64(i)
		group.Go(func() error {
			t.Run(fmt.Sprintf("%d %s %s at %d", i, s.story.name, s.fault, s.step), func(t *testing.T) { simulate(t, s) })
			return nil
		})
	}
	testkit.Must(t, group.Wait())
}

// simulation is one story under one schedule.
type simulation struct {
	*project
	store *s3test.Server

	mu      sync.Mutex
	rand    *rand.Rand
	disk    *faulty.Disk
	trace   []string
	steps   int
	next    schedule
	more    int      // faults after the next
	failing int      // steps that are yet to fail
	failAt  []string // names of steps to come, of which a story wants the last to fail
	current *process
	crash   *fault // that has ended the current process
}

// simulate returns how many steps there were.
func simulate(t *testing.T, plan schedule) int {
	s := &simulation{project: newProject(t, ""), store: s3test.Fake(t), rand: rand.New(rand.NewPCG(plan.seed, 0)), next: plan}
	s.more = s.rand.IntN(3)
	var err error
	s.disk, err = faulty.NewDisk(s.dir, "data", ".kayak")
	testkit.Must(t, err)
	t.Cleanup(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.disk.Close(); t.Failed() {
			t.Log("the steps were:\n" + strings.Join(s.trace, "\n"))
		}
	})
	s.store.Inject(s3test.Intercept(s.request))
	s.write("conf/lake.hcl", s.store.HCL("lake"))

	check := plan.story.tell(s)
	s.mu.Lock()
	steps := s.steps
	s.next.step, s.failing = 0, 0
	s.mu.Unlock()
	// What a clean exit has left is safe, and a later start adds nothing to it.
	s.losePower(nil)
	check()
	plan.story.again(s)
	check()
	s.wantNoWorkFiles()
	if gaps := s.report().Gaps; len(gaps) > 0 && !plan.story.meddles {
		t.Errorf("got the gaps %+v", gaps)
	}
	return steps
}

// step counts one, and returns the fault that falls on it, if any.
func (s *simulation) step(name string) (f fault, falls bool) {
	s.steps++
	s.trace = append(s.trace, name)
	if len(s.failAt) > 0 && name == s.failAt[0] {
		if s.failAt = s.failAt[1:]; len(s.failAt) == 0 {
			return failsOnce, true
		}
	}
	if s.steps != s.next.step {
		s.failing = max(0, s.failing-1)
		return failsAWhile, s.failing > 0
	}
	f = s.next.fault
	s.trace = append(s.trace, "^^^ "+f.String())
	if s.more--; s.more >= 0 {
		s.next.step, s.next.fault = s.steps+1+s.rand.IntN(60), fault(s.rand.IntN(int(faultKinds)))
	}
	if f == failsAWhile {
		s.failing = 2 + s.rand.IntN(10)
	} else if f != failsOnce {
		s.crash = &f
		_ = s.current.cmd.Process.Kill() // it may have ended already
	}
	return f, true
}

func (s *simulation) call(k *process, c faulty.Call) syscall.Errno {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.crash != nil || k != s.current {
		return syscall.EIO // it is being killed
	}
	switch f, falls := s.step(c.Name); {
	case falls && f == failsAWhile && c.Grows:
		return syscall.ENOSPC
	case falls && f != failsAWhile:
		return syscall.EIO
	case c.Synced != "" && s.disk.Sync(c.Synced) != nil:
		return syscall.EIO
	}
	return 0
}

func (s *simulation) request(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
	body, err := io.ReadAll(r.Body) // before its sender may be held up or killed
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Body = io.NopCloser(bytes.NewReader(body)); err != nil || s.current == nil {
		panic(http.ErrAbortHandler)
	}
	f, falls := s.step(r.Method + " " + r.URL.Path)
	switch {
	case !falls:
		next(w, r)
	case f == failsAWhile:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		if f == failsOnce || s.rand.IntN(2) == 0 {
			next(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	}
}

func (s *simulation) losePower(luck *rand.Rand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trace = append(s.trace, "the power is back")
	testkit.Must(s.t, s.disk.LosePower(luck))
}

// apply starts kayak on the faulty disk.
func (s *simulation) apply(stdin string, flags ...string) *process {
	s.mu.Lock()
	defer s.mu.Unlock()
	cmd := s.command(append([]string{"apply", "conf", "--data-dir", "data"}, flags...)...)
	cmd.Stdin = strings.NewReader(stdin)
	s.trace = append(s.trace, "start")
	s.current = s.launchWith(cmd, func(k *process) error {
		err := faulty.Start(cmd, s.dir, func(c faulty.Call) syscall.Errno { return s.call(k, c) })
		if err != nil {
			testkit.Missing(s.t, err)
		}
		return err
	})
	return s.current
}

// persist runs kayak until a run ends well, as a supervisor would. run returns
// the process once it is to end by itself. afterCrash, if set, looks at the disk.
func (s *simulation) persist(run func() *process, afterCrash func()) {
	s.t.Helper()
	for range 40 { // each step of a full disk can end a run
		k := run()
		testkit.Eventually(s.t, "kayak to exit", k.ended)
		s.mu.Lock()
		crash, luck := s.crash, rand.New(rand.NewPCG(s.rand.Uint64(), 0))
		s.crash, s.current = nil, nil
		s.mu.Unlock()
		switch code := k.cmd.ProcessState.ExitCode(); {
		case crash == nil && (code == 0 || code == 3):
			return
		case crash == nil || *crash == killed:
		case *crash == powerLost:
			s.losePower(nil)
		default:
			s.losePower(luck)
		}
		if afterCrash != nil {
			afterCrash()
		}
	}
	s.t.Fatal("kayak does not recover")
}

// report returns the status of the one pipeline, which is zero before it has run.
func (s *simulation) report() status.Pipeline {
	report, _ := status.Read(state.Dir(s.path(".kayak"))) // it may be in mid-write
	if len(report.Pipelines) == 0 {
		return status.Pipeline{}
	}
	return report.Pipelines[0]
}
