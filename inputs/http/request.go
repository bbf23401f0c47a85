package http

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"kayak/inputs/http/keys"
	"kayak/internal/batch"
	"kayak/internal/state"
)

const maxKeyBytes = 255

// request is one POST on its way to a pipeline. Requests are pooled, with the
// channel and the callbacks that each needs.
type request struct {
	exchange
	fate    chan error
	done    func(error)
	advance func(*state.Cursors)
	scratch [32]byte
}

// exchange is the part of a request that does not outlast it.
type exchange struct {
	w     http.ResponseWriter
	r     *http.Request
	port  *port
	route *route
	loan  loan
	batch *batch.Batch // until a pipeline has it
	// unpaced counts the bytes read since the deadline last moved.
	unpaced   int
	bodyEnded bool

	key     string // for idempotency, or empty
	journal *keys.Journal
	record  keys.Record
	cursor  state.KeysCursor // past the record
}

var requests = sync.Pool{New: func() any {
	q := &request{fate: make(chan error, 1)}
	q.done, q.advance = q.settle, q.recordKey
	return q
}}

func (p *port) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s := p.servers
	q := requests.Get().(*request)
	q.exchange = exchange{w: w, r: r, port: p, loan: loan{budget: &s.memory, patience: s.timeouts.patience}}

	rows, err := q.serve()
	if q.batch != nil {
		q.batch.Release()
	}
	q.loan.repay()
	// The time that the rows took to arrive and to land is not the answer's.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.timeouts.progress)) // it fails only if the write will
	if p.isCrowded() {
		w.Header().Set("Connection", "close")
	}
	q.answer(rows, err)

	q.exchange = exchange{}
	requests.Put(q)
}

// serve returns the count of rows once they are in a checkpoint.
func (q *request) serve() (int, error) {
	if err := q.admit(); err != nil {
		return 0, err
	}
	body, err := q.readBody()
	if err != nil {
		return 0, err
	}
	q.batch = batch.New(q.route.source)
	q.batch.Whole, q.batch.Done, q.batch.Request = true, q.done, q
	if !body.isPooled() {
		q.batch.Data = body.data[:0] // too large to hold twice
	}
	err = splitRows(q.batch, append(body.data, '\n'), &q.loan)
	body.release()
	if err != nil {
		return 0, err
	}
	return q.deliver()
}

// admit finds the route, and checks all that needs no body.
func (q *request) admit() error {
	site := q.port.site.Load()
	if site.tls != nil && q.r.TLS == nil {
		q.w.Header().Set("Connection", "close")
		return errEdited
	}
	if q.route = site.routes[q.r.URL.Path]; q.route == nil {
		return errPath
	}
	if q.r.Method != http.MethodPost {
		return errMethod
	}
	if err := q.route.checkToken(q.r.Header); err != nil {
		return err
	}
	if err := q.route.checkOrigin(q.r); err != nil {
		return err
	}
	if q.key = strings.Join(q.r.Header[q.route.keyHeader], ","); len(q.key) > maxKeyBytes {
		return errKeyLength
	}
	return nil
}
