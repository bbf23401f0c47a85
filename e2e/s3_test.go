package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"kayak/apply/status"
	"kayak/internal/s3test"
	"kayak/internal/state"
	"kayak/internal/testkit"
)

// onEachStore runs a test on the store in memory, and on a real MinIO.
func onEachStore(t *testing.T, test func(*testing.T, *s3test.Server)) {
	t.Helper()
	t.Parallel()
	t.Run("fake", func(t *testing.T) { test(t, s3test.Fake(t)) })
	t.Run("minio", func(t *testing.T) { test(t, s3test.MinIO(t)) })
}

func inPhase(phase state.Phase) func(status.Pipeline) bool {
	return func(s status.Pipeline) bool { return s.State == phase }
}

var halfHourly = rotate("interval_secs", 1800)

func TestStoppingUploadsAPartThatIsNotYetDue(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		p := newProject(t, store.HCL("lake")+tail("a", toS3("out", halfHourly)))
		p.write("a.ndjson", rows(0, 10))
		k := p.apply()
		p.awaitRead("a", 10)
		wantLines(t, store.Objects(t, ""))
		k.stop()
		wantRows(t, files(store.Objects(t, "out/")).joined(), rows(0, 10))
		p.wantNoWorkFiles()
	})
}

func TestAStopThatCannotUploadLeavesThePartForTheNextStart(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		timeout string
		stop    func(*process)
		says    string
	}{
		"at the deadline": {"1s", func(*process) {}, "10 rows were not published in time"},
		"at a second signal": {"1h", func(k *process) {
			k.says("Stopping", 1)
			k.signal(syscall.SIGINT)
		}, "Stopped at once"},
	} {
		t.Run(name, func(t *testing.T) {
			store := s3test.Fake(t)
			p := newProject(t, store.HCL("lake")+tail("a", toS3("out", halfHourly)))
			p.write("a.ndjson", rows(0, 10))
			k := p.apply("--shutdown-timeout", c.timeout)
			p.awaitRead("a", 10)
			heal := store.Inject(s3test.Hang())
			k.signal(syscall.SIGTERM)
			c.stop(k)
			wantText(t, k.exits(1), c.says)

			heal()
			p.once()
			wantRows(t, files(store.Objects(t, "out/")).joined(), rows(0, 10))
		})
	}
}

func TestAStoreThatIsDownDoesNotStopWhatWasAppliedBefore(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+tail("a", toDisk("disk"), toS3("out", rotate("max_rows", 5))))
	p.write("a.ndjson", rows(0, 5))
	p.once()

	heal := store.Inject(s3test.Answer(http.StatusServiceUnavailable, "ServiceUnavailable"))
	p.start("plan", "conf", "--data-dir", "data").exits(1)
	p.append("a.ndjson", rows(5, 20))
	k := p.apply()
	p.awaitRows("data/disk", 20)
	heal()
	k.stop()
	wantRows(t, files(store.Objects(t, "out/")).joined(), rows(0, 20))
}

func TestAnUploadThatWasNotRecordedMakesNoSecondObject(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		for i, kind := range []s3test.Kind{s3test.Full, s3test.PutOnly} {
			prefix := fmt.Sprint("out", i)
			p := newProject(t, store.Use(kind).HCL("lake")+tail("a", toS3(prefix, rotate("max_rows", 10))))
			p.write("a.ndjson", rows(0, 30))

			p.killAtUpload(store)
			wantLines(t, store.Objects(t, prefix), 10)

			heal := store.Inject(s3test.DropReply().On(s3test.PutObject).Times(5))
			p.once()
			heal()
			objects := files(store.Objects(t, prefix))
			wantRows(t, objects.joined(), rows(0, 30))
			for _, name := range objects.names() {
				if plainName.MatchString(name) != (kind == s3test.Full) {
					t.Errorf("with a %s key, a part is named %s", kind, name)
				}
			}
		}
	})
}

func TestAReadOnlyKeyIsRefusedBeforeAnythingIsRead(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		p := newProject(t, store.Use(s3test.ReadOnly).HCL("lake")+tail("a", toS3("out", halfHourly)))
		p.write("a.ndjson", rows(0, 10))
		wantText(t, p.apply("--once").exits(1), "main.hcl", "AccessDenied")
		if _, err := os.Stat(p.path(".kayak")); err == nil {
			t.Error("the state directory was created")
		}
	})
}

func TestALargePartIsSentInPieces(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		p := newProject(t, store.HCL("lake")+tail("a", toS3("out", halfHourly)))
		want := strings.Repeat(`"`+strings.Repeat("large ", 5000)+`"`+"\n", 1200)
		p.write("a.ndjson", want)
		store.Inject(s3test.DropReply().On(s3test.CompleteUpload).Times(1))
		p.once()
		if got := files(store.Objects(t, "out/")); len(got) != 1 || got.joined() != want {
			t.Errorf("%d objects of %d bytes, want one of %d", len(got), len(got.joined()), len(want))
		}
		if n := len(store.Requests(s3test.CreateUpload)); n == 0 {
			t.Error("it was sent in one piece")
		}
	})
}

// comingNames returns the names that a first part may get in the next minute.
func comingNames() (names []string) {
	for i := range 60 {
		names = append(names, time.Now().UTC().Add(time.Duration(i)*time.Second).Format("2006-01-02T15-04-05Z")+"-000001")
	}
	return names
}

func TestAnotherWritersPartsAreNeverChanged(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		ten := rotate("max_rows", 10)
		p := newProject(t, store.HCL("lake")+tail("a", toS3("out", ten), toDisk("live"), toDisk("staged", ten, `format = "json_array"`)))
		p.write("a.ndjson", rows(0, 30))
		theirs, names := []byte("theirs\n"), comingNames()
		for _, name := range names {
			store.Put(t, "out/"+name+".ndjson", theirs)
			p.write("data/live/"+name+".ndjson", string(theirs))
			p.write("data/staged/"+name+".json", string(theirs))
		}
		wantText(t, p.once(), "another writer")

		ours := func(all files) files {
			found := files{}
			for name, data := range all {
				if !bytes.Equal(data, theirs) {
					found[name] = data
				}
			}
			if len(all)-len(found) != len(names) {
				t.Errorf("%d of their %d parts are left", len(all)-len(found), len(names))
			}
			return found
		}
		wantRows(t, ours(store.Objects(t, "out/")).joined(), rows(0, 30))
		wantRows(t, ours(p.parts("data/live")).joined(), rows(0, 30))
		wantRows(t, unwrap(t, ours(p.parts("data/staged"))).joined(), rows(0, 30))
	})
}

func TestHostsThatShareAPrefixLoseNothing(t *testing.T) {
	onEachStore(t, func(t *testing.T, store *s3test.Server) {
		var hosts []*process
		for i := range 3 {
			p := newProject(t, store.HCL("lake")+tail("a", toS3("out", rotate("max_rows", 5))))
			p.write("a.ndjson", rows(50*i, 50*i+50))
			hosts = append(hosts, p.apply("--once"))
		}
		for _, k := range hosts {
			k.exits(0)
		}
		wantEachOnce(t, files(store.Objects(t, "out/")).joined(), rows(0, 150))
	})
}

func TestAnOutageAndAReplacedSecretNeedNoRestart(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]s3test.Fault{
		"denied":  s3test.Answer(http.StatusForbidden, "AccessDenied"),
		"expired": s3test.Answer(http.StatusBadRequest, "ExpiredToken"),
		"busy":    s3test.Answer(http.StatusServiceUnavailable, "SlowDown"),
		"silent":  s3test.Intercept(func(http.ResponseWriter, *http.Request, http.HandlerFunc) { panic(http.ErrAbortHandler) }),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := s3test.Fake(t)
			p := newProject(t, fmt.Sprintf(`connection "s3" "lake" {
  bucket            = "events"
  endpoint          = %q
  allow_http        = true
  access_key_id     = file("secrets/id")
  secret_access_key = "literal-s3cr3t"
}
`, store.URL)+tail("a", toDisk("disk"), toS3("out", rotate("max_rows", 10))))
			p.write("secrets/id", "FIRSTKEYID\n")
			p.write("a.ndjson", rows(0, 10))
			k := p.apply()
			testkit.Eventually(t, "the first part", func() bool { return len(store.Objects(t, "")) == 1 })

			heal := store.Inject(fault)
			p.append("a.ndjson", rows(10, 50))
			p.awaitRows("data/disk", 50)
			if s := p.awaitStatus("a", "a degraded status", inPhase(state.Degraded)); s.LastError == "" {
				t.Errorf("no last error in %+v", s)
			}
			store.Inject(s3test.RequireKey("SECONDKEYID"))
			heal()
			p.write("secrets/id", "SECONDKEYID\n")
			p.awaitStatus("a", "all to land", func(s status.Pipeline) bool { return s.RowsLanded == 50 && s.State == state.Running })

			printed := k.stop()
			wantRows(t, files(store.Objects(t, "out/")).joined(), rows(0, 50))
			wantText(t, printed, "~ access_key_id")
			p.wantNowhere(printed, "FIRSTKEYID", "SECONDKEYID", "literal-s3cr3t")
		})
	}
}

// wantNowhere fails if a secret is in what was printed, or in the state directory.
func (p *project) wantNowhere(printed string, secrets ...string) {
	p.t.Helper()
	for _, path := range p.tree() {
		if data, err := os.ReadFile(p.path(path)); err == nil && strings.HasPrefix(path, ".kayak/") {
			printed += string(data)
		}
	}
	for _, secret := range secrets {
		if strings.Contains(printed, secret) {
			p.t.Errorf("the secret %s has leaked", secret)
		}
	}
}

func TestAFullBacklogHoldsTheInputsAndDropsNothing(t *testing.T) {
	t.Parallel()
	store := s3test.Fake(t)
	p := newProject(t, store.HCL("lake")+tail("a", toS3("out", rotate("max_rows", 10), "max_backlog_bytes = 100")))
	heal := sync.OnceFunc(store.Inject(s3test.Answer(http.StatusInternalServerError, "InternalError").On(s3test.PutObject)))
	p.write("a.ndjson", rows(0, 10))
	k := p.apply()
	p.awaitStatus("a", "the inputs to wait", inPhase(state.Blocked))
	p.append("a.ndjson", rows(10, 30))
	tries := len(store.Requests(s3test.PutObject))
	testkit.Eventually(t, "more tries", func() bool { return len(store.Requests(s3test.PutObject)) > tries+1 })
	if s := p.status().Pipelines[0]; s.RowsIn != 10 {
		t.Errorf("%d rows were taken in, past a full backlog", s.RowsIn)
	}
	heal()
	p.awaitRead("a", 30)
	k.stop()
	wantRows(t, files(store.Objects(t, "out/")).joined(), rows(0, 30))
}
