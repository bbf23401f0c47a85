package http

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"kayak/inputs/http/keys"
)

// refusal is an answer other than 200. It never quotes the request.
type refusal struct {
	status int
	Reason string `json:"error"`
	// Row and Line locate a bad row in the body. They count from 1.
	Row  int `json:"row,omitempty"`
	Line int `json:"line,omitempty"`
}

func (r *refusal) Error() string { return r.Reason }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, Reason: fmt.Sprintf(format, args...)}
}

var (
	errKeyLength = refuse(http.StatusBadRequest, "the idempotency key is longer than the limit of %d bytes", maxKeyBytes)
	errToken     = refuse(http.StatusUnauthorized, "the bearer token in the Authorization header is missing or wrong")
	errOrigin    = refuse(http.StatusForbidden, "a web page may send rows only with a token or a signature, or with allow_anonymous = true")
	errPath      = refuse(http.StatusNotFound, "no input takes this path")
	errMethod    = refuse(http.StatusMethodNotAllowed, "send rows with POST")
	errSlow      = refuse(http.StatusRequestTimeout, "the body came too slowly")
	errRowCount  = refuse(http.StatusRequestEntityTooLarge, "the request has more than the limit of %d rows: split it", maxRows)
	errEncoding  = refuse(http.StatusUnsupportedMediaType, "Content-Encoding must be gzip, or be left out")
	errKeyReused = refuse(http.StatusUnprocessableEntity, "this idempotency key was used for other rows: give each request its own")

	errStopped  = refuse(http.StatusServiceUnavailable, "the pipeline is not running: try again")
	errBehind   = refuse(http.StatusServiceUnavailable, "the pipeline is behind: try again")
	errMemory   = refuse(http.StatusServiceUnavailable, "too many large requests are under way: try again")
	errEdited   = refuse(http.StatusServiceUnavailable, "the input was edited while this request was under way: try again")
	errUnknown  = refuse(http.StatusServiceUnavailable, "the pipeline failed, and the rows may or may not have landed: try again, with the same idempotency key if any")
	errKeysFull = refuse(http.StatusServiceUnavailable, "the pipeline holds its limit of %d idempotency keys: try again, or shorten idempotency_window_secs", keys.Limit)
)

// jsonType is shared by all answers, since net/http only reads it.
var jsonType = []string{"application/json"}

// answer writes the count of rows, or else the refusal that err is.
func (q *request) answer(rows int, err error) {
	header := q.w.Header()
	header["Content-Type"] = jsonType
	if err == nil {
		text := strconv.AppendInt(append(q.scratch[:0], `{"rows":`...), int64(rows), 10)
		_, _ = q.w.Write(append(text, "}\n"...)) // a sender that has gone will try again
		return
	}
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		r = errStopped // the pipeline reports the cause, which is not for senders
	}
	switch {
	case r == errToken:
		header.Set("WWW-Authenticate", "Bearer")
	case r == errMethod:
		header.Set("Allow", http.MethodPost)
	case r == errEncoding:
		header.Set("Accept-Encoding", "gzip")
	case r.status == http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	}
	text, _ := json.Marshal(r) // it holds only strings and numbers
	header.Set("Content-Length", strconv.Itoa(len(text)+1))
	if size := q.r.ContentLength; !q.bodyEnded && (size < 0 || size >= stride) {
		header.Set("Connection", "close")
		defer q.linger()
	}
	q.w.WriteHeader(r.status)
	_, _ = q.w.Write(append(text, '\n')) // likewise
}

// linger sends the answer, and drops what comes of the body for a while. Many
// senders read nothing until they have written all, and closing on them would
// turn the answer into a reset.
func (q *request) linger() {
	control := http.NewResponseController(q.w)
	deadline := time.Now().Add(q.port.servers.timeouts.patience)
	if errors.Join(control.EnableFullDuplex(), control.SetReadDeadline(deadline), control.Flush()) == nil {
		_, _ = io.Copy(io.Discard, q.r.Body) // however it ends, the connection closes
	}
}
