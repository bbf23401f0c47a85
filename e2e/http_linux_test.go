package e2e

import (
	"strings"
	"sync"
	"testing"
)

func TestBodiesThatInflatePastTheLimitAreRefusedInBoundedMemory(t *testing.T) {
	t.Parallel()
	const senders, mostMiB = 16, 320
	p := newProject(t, endpoint("a", "", toDisk("out")))
	k := p.apply()
	s := k.sender()
	gigabyte := strings.Repeat(gzipped(strings.Repeat("{}\n", 1<<20)), 333)
	var wg sync.WaitGroup
	for range senders {
		wg.Go(func() {
			got := s.post("/a", gigabyte, "Content-Encoding", "gzip")
			for got.status == 503 { // its turn for memory did not come in time
				got = s.post("/a", gigabyte, "Content-Encoding", "gzip")
			}
			got.want(413, "inflated")
		})
	}
	s.post("/a", rows(0, 1)).want(200, "")
	wg.Wait()

	k.wantMemoryUnder(mostMiB)
	k.stop()
	wantRows(t, p.parts("data/out").joined(), rows(0, 1))
}
