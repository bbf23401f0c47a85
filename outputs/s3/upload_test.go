package s3

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"kayak/internal/s3test"
	"kayak/internal/testkit"
	"kayak/outputs"
)

func TestAStoreThatIgnoresTheConditionKeepsOthersObjects(t *testing.T) {
	t.Parallel()
	s, o := s3test.Fake(t), object("logs", small)
	s.Inject(s3test.Intercept(func(w http.ResponseWriter, r *http.Request, next http.HandlerFunc) {
		r.Header.Del("If-None-Match")
		next(w, r)
	}))
	s.Put(t, key(o.Dir, o.Name), []byte("theirs"))
	b := open(t, s.Connection())

	heal := s.Inject(s3test.Answer(http.StatusServiceUnavailable, "SlowDown").On(s3test.HeadObject))
	wantKind(t, b.Publish(t.Context(), o), outputs.ErrUnreachable, "down or overloaded")
	heal()
	if err := b.Publish(t.Context(), o); !errors.Is(err, outputs.ErrNameTaken) {
		t.Errorf("got %v, want ErrNameTaken", err)
	}
	wantOnly(t, s, o, []byte("theirs"))
}

func TestAWebServersYesIsNotSuccess(t *testing.T) {
	t.Parallel()
	s := s3test.Fake(t)
	s.Inject(s3test.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, "<html>welcome</html>")
	}))
	for _, content := range [][]byte{small, large} {
		o := object("logs", content)
		o.Unique = true
		wantKind(t, open(t, s.Connection()).Publish(t.Context(), o), outputs.ErrUnverified, "not that of an S3 store")
	}
}

func TestAFailedPieceIsSentAgainAlone(t *testing.T) {
	t.Parallel()
	s, o := s3test.Fake(t), object("logs", large)
	s.Inject(s3test.Answer(http.StatusInternalServerError, "InternalError").On(s3test.UploadPart).Times(3))
	testkit.Must(t, open(t, s.Connection()).Publish(t.Context(), o))
	wantOnly(t, s, o, large)
	if n := len(s.Requests(s3test.CreateUpload)); n != 1 {
		t.Errorf("the upload began %d times", n)
	}
}

// endless writes until it is refused, and counts what was taken.
func endless(written *atomic.Int64) outputs.Object {
	o := object("logs", nil)
	o.Write = func(w io.Writer) error {
		for {
			n, err := w.Write(large[:1<<20])
			if written.Add(int64(n)); err != nil {
				return err
			}
		}
	}
	return o
}

func TestARefusedUploadStopsTheWriter(t *testing.T) {
	t.Parallel()
	for _, op := range []s3test.Op{s3test.CreateUpload, s3test.UploadPart} {
		s, o := s3test.Fake(t), endless(new(atomic.Int64))
		s.Inject(s3test.Answer(http.StatusForbidden, "AccessDenied").On(op))
		wantRefusal(t, open(t, s.Connection()).Publish(t.Context(), o), "access is denied")
		wantNoUploads(t, s, key(o.Dir, o.Name))
	}
}

func TestASlowStoreHoldsTheWriterUntilTheContextEnds(t *testing.T) {
	t.Parallel()
	var written atomic.Int64
	s, o := s3test.Fake(t), endless(&written)
	s.Inject(s3test.Hang().On(s3test.UploadPart))
	b := open(t, s.Connection())
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- b.Publish(ctx, o) }()

	const held = (piecesInFlight + 1) * minPieceSize
	testkit.Eventually(t, "the pieces to fill", func() bool {
		return written.Load() >= held && len(s.Requests(s3test.UploadPart)) == piecesInFlight
	})
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) || written.Load() > held {
		t.Errorf("got %v after %d bytes", err, written.Load())
	}
	wantNoUploads(t, s, key(o.Dir, o.Name))
}

func TestWritesOfAnySizeGiveTheSameObject(t *testing.T) {
	t.Parallel()
	s := s3test.Fake(t)
	b := open(t, s.Connection())
	for size, pieces := range map[int]int{minPieceSize: 0, minPieceSize + 1: 2, 2 * minPieceSize: 2} {
		front, content := len(s.Requests(s3test.UploadPart)), noise(size)
		o := object(strconv.Itoa(size), content)
		o.Write = func(w io.Writer) error {
			for data := range slices.Chunk(content, 100_003) {
				_, _ = w.Write(data)
			}
			return nil
		}
		testkit.Must(t, b.Publish(t.Context(), o))
		wantOnly(t, s, o, content)
		if got := len(s.Requests(s3test.UploadPart)) - front; got != pieces {
			t.Errorf("%d bytes went in %d pieces, want %d", size, got, pieces)
		}
	}
}

func TestPiecesHoldTheLargestObjectWhateverTheHint(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		hint, total := rapid.Int64Range(0, 5<<40).Draw(t, "hint"), int64(0)
		for n := range maxPieces {
			size := pieceSize(hint, n)
			if size < 5<<20 || size > 5<<30 || total < hint && size != pieceSize(hint, 0) {
				t.Fatalf("piece %d has %d bytes", n, size)
			}
			total += size
		}
		if total < 5<<40 {
			t.Fatalf("the pieces hold only %d bytes", total)
		}
	})
}

func TestASilentStoreTimesOut(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]s3test.Fault{
		"before it answers": s3test.Hang(),
		"in mid-answer": s3test.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.HandlerFunc) {
			_, _ = io.WriteString(w, "<InitiateMultipartUploadResult>")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}),
	} {
		t.Run(name, func(t *testing.T) {
			s, o := s3test.Fake(t), object("logs", large)
			o.Unique = true
			s.Inject(fault)
			b := open(t, s.Connection())
			watchForStalls(b.transport, 50*time.Millisecond)
			wantKind(t, b.Publish(t.Context(), o), outputs.ErrUnreachable, noAnswer)
		})
	}
}

func TestADeadlineMeansUnreachable(t *testing.T) {
	t.Parallel()
	s := s3test.Fake(t)
	s.Inject(s3test.Hang())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	err := open(t, s.Connection()).Probe(ctx, "logs")
	wantKind(t, err, outputs.ErrUnreachable, noAnswer)
	wantKind(t, err, context.DeadlineExceeded, noAnswer)
}

func TestOnlyAConnectionThatStandsStillTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		conn := &watchedConn{near, stallTimeout}
		answer := make(chan error, 1)
		go func() {
			_, err := conn.Read(make([]byte, 1))
			answer <- err
		}()
		go func() { // a store that takes 100 bytes, slowly
			for range 100 {
				time.Sleep(stallTimeout - time.Second)
				_, _ = far.Read(make([]byte, 1))
			}
		}()
		for range 100 {
			_, err := conn.Write([]byte{0})
			testkit.Must(t, err)
		}
		if len(answer) > 0 {
			t.Fatalf("the wait for the answer ended in mid-upload: %v", <-answer)
		}
		if _, err := conn.Write([]byte{0}); !errors.Is(err, os.ErrDeadlineExceeded) || !errors.Is(<-answer, os.ErrDeadlineExceeded) {
			t.Errorf("a stalled write gives %v", err)
		}
	})
}

func BenchmarkPublishToMinIO(b *testing.B) {
	s := s3test.MinIO(b)
	c := s.Connection()
	c.Endpoint = s.DirectURL
	bucket := open(b, c)
	for _, size := range []int{10 << 10, 4 << 20, 128 << 20} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			o := object("benchmark", noise(size))
			o.Replace = true // so that the disk does not fill
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				testkit.Must(b, bucket.Publish(b.Context(), o))
			}
		})
	}
}
