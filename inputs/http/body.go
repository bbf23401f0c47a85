package http

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
)

const (
	// The first buffer of a body is at most one of these, as its size is known or not.
	firstBuffer, firstGuess = 64 << 10, 4 << 10
	// stride is how much of a body must arrive to earn it more time.
	stride = 256 << 10
	// maxBodyBytes caps max_request_bytes, well below what a batch can index.
	maxBodyBytes = 1 << 30
)

// readBody returns the body as UTF-8, with room for one more byte. It looks
// into nothing whose signature it has not checked.
func (q *request) readBody() (*buffer, error) {
	signature, err := q.route.signature(q.r.Header)
	if err != nil {
		return nil, err
	}
	gzipped, err := isGzipped(q.r.Header)
	if err != nil {
		return nil, err
	}
	body, err := q.readAll((*pacedBody)(q), q.r.ContentLength, "the body")
	if err == nil {
		err = q.route.checkSignature(signature, body.data)
	}
	if err == nil && gzipped {
		body, err = q.inflate(body)
	}
	if err == nil && isUTF16(body.data) {
		defer body.release()
		decoder := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder()
		return q.readAll(decoder.Reader(bytes.NewReader(body.data)), -1, "the body as UTF-8")
	}
	return body, err
}

func isGzipped(header http.Header) (bool, error) {
	switch strings.ToLower(strings.Join(header["Content-Encoding"], ",")) {
	case "", "identity":
		return false, nil
	case "gzip", "x-gzip":
		return true, nil
	}
	return false, errEncoding
}

func isUTF16(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}

// inflaterBytes is about what a gzip.Reader holds.
const inflaterBytes = 48 << 10

var inflaters = sync.Pool{New: func() any { return new(gzip.Reader) }}

func (q *request) inflate(body *buffer) (*buffer, error) {
	defer body.release()
	if err := q.loan.borrow(inflaterBytes); err != nil {
		return nil, err
	}
	inflater := inflaters.Get().(*gzip.Reader)
	defer inflaters.Put(inflater)
	if inflater.Reset(bytes.NewReader(body.data)) != nil {
		return nil, refuse(http.StatusBadRequest, "the body is not gzip, as its Content-Encoding says")
	}
	return q.readAll(inflater, -1, "the inflated body")
}

// readAll reads src, whose size is -1 if unknown, into a buffer that grows as
// bytes come and ends with room for one more.
func (q *request) readAll(src io.Reader, size int64, what string) (*buffer, error) {
	limit := min(q.route.MaxRequestBytes, maxBodyBytes)
	if size > limit {
		return nil, tooLarge(what, limit)
	}
	most, first := int(size)+1, firstBuffer
	if size < 0 {
		most, first = int(limit)+1, firstGuess
	}
	buf, err := q.loan.buffer(min(most, first))
	for err == nil {
		var n int
		n, err = src.Read(buf.data[len(buf.data):cap(buf.data)])
		if buf.data = buf.data[:len(buf.data)+n]; int64(len(buf.data)) > limit {
			return nil, tooLarge(what, limit)
		}
		if len(buf.data) == cap(buf.data) {
			var growErr error
			if buf, growErr = q.grow(buf, most); growErr != nil {
				return nil, growErr
			}
		}
	}
	switch {
	case errors.Is(err, io.EOF):
		return buf, nil
	case errors.Is(err, errMemory):
		return nil, err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, errSlow
	}
	return nil, refuse(http.StatusBadRequest, "%s is damaged or cut short", what)
}

// grow returns a larger buffer with old's bytes.
func (q *request) grow(old *buffer, most int) (*buffer, error) {
	defer old.release()
	size := 4 * cap(old.data)
	if size >= most/2 {
		size = most
	}
	buf, err := q.loan.buffer(size)
	if err != nil {
		return nil, err
	}
	buf.data = append(buf.data, old.data...)
	return buf, nil
}

func tooLarge(what string, limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, "%s is larger than the limit of %d bytes: split it, or raise max_request_bytes, up to 1 GiB", what, limit)
}

// pacedBody reads a request's body, and gives each stride of it the same time.
// The server's ReadTimeout covers the first.
type pacedBody request

func (q *pacedBody) Read(p []byte) (int, error) {
	n, err := q.r.Body.Read(p)
	q.bodyEnded = err != nil
	if q.unpaced += n; q.unpaced >= stride && err == nil {
		q.unpaced = 0
		err = http.NewResponseController(q.w).SetReadDeadline(time.Now().Add(q.port.servers.timeouts.progress))
	}
	return n, err
}
