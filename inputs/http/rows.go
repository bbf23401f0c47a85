package http

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
)

const (
	maxRows = 1_000_000

	// A request borrows for the places of its rows this many at a time.
	rowsPerLoan = 1024
	rowBytes    = 24 // a batch.Row, and as much again for the slice to grow
)

// splitRows puts in b the rows of a body, which must end in a newline: the
// elements of an array, or else values that each end a line. It stops at the
// first bad row. b.Data may be body[:0], since no row moves to the right.
func splitRows(b *batch.Batch, body []byte, memory *loan) error {
	if cap(b.Data) < len(body) {
		if err := memory.borrow(len(body)); err != nil {
			return err
		}
		b.Data = slices.Grow(b.Data, len(body))
	}
	s := splitter{batch: b, body: body, memory: memory}
	s.at = len(body) - len(bytes.TrimPrefix(body, []byte("\uFEFF")))
	switch rest := bytes.TrimLeft(body[s.at:], " \t\r\n"); {
	case bytes.HasPrefix(rest, []byte("[")):
		return s.array()
	case bytes.HasPrefix(rest, []byte("\x1f\x8b")):
		return s.bad(0, "the body is gzip: send it with Content-Encoding: gzip")
	case bytes.HasPrefix(rest, []byte("payload=")):
		return s.bad(0, "the body is a form: set the webhook's content type to application/json")
	case bytes.HasPrefix(rest, []byte("--")):
		return s.bad(0, "the body is a multipart form: send the rows themselves, as curl --data-binary @FILE does")
	}
	return s.lines()
}

type splitter struct {
	batch  *batch.Batch
	memory *loan
	body   []byte
	at     int // in body
	line   int // newlines before at
}

// skip moves past white space, and returns the next byte if there is one.
func (s *splitter) skip() (c byte, ok bool) {
	for ; s.at < len(s.body); s.at++ {
		switch c := s.body[s.at]; c {
		case '\n':
			s.line++
		case ' ', '\t', '\r':
		default:
			return c, true
		}
	}
	return 0, false
}

func (s *splitter) lines() error {
	for s.at < len(s.body) {
		offset, line := s.at, s.line
		if end := jsonrow.SkipSpace(s.body, s.at); s.body[end] == '\n' {
			s.at, s.line = end+1, line+1
			continue
		}
		row, err := s.value("\r")
		if err != nil {
			return err
		}
		if s.at = jsonrow.SkipSpace(s.body, s.at); s.body[s.at] != '\n' {
			return s.bad(line, "more follows the value: put each row on its own line, or all in one array")
		}
		s.at, s.line = s.at+1, s.line+1
		if err := s.keep(row, offset, line); err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) array() error {
	s.skip()
	s.at++
	c, ok := s.skip()
	for more := c != ']'; more; {
		if !ok {
			return s.bad(s.line-1, "the body ends inside the array")
		}
		offset, line := s.at, s.line
		row, err := s.value(" \t\r")
		if err != nil {
			return err
		}
		switch c, ok = s.skip(); {
		case !ok:
			return s.bad(line, "the body ends inside the array")
		case c == ',':
			s.at++
			_, ok = s.skip()
		case c == ']':
			more = false
		default:
			return s.bad(line, "expected a comma or a closing bracket after the row")
		}
		if err := s.keep(row, offset, line); err != nil {
			return err
		}
	}
	s.at++
	if _, ok := s.skip(); ok {
		return s.bad(s.line, "more follows the array, which must be the whole body")
	}
	return nil
}

// value moves past one value, and returns it checked, on one line, and without
// the trailing bytes that are in cutset.
func (s *splitter) value(cutset string) ([]byte, error) {
	rest, line := s.body[s.at:], s.line
	n, err := s.batch.Checker.Value(rest)
	if err == nil {
		s.at += n
		return bytes.TrimRight(rest[:n], cutset), nil
	}
	if rest[jsonrow.SkipSpace(rest, n)] != '\n' {
		return nil, s.bad(line, err.Error())
	}
	row, ok := s.compact()
	if !ok {
		return nil, s.bad(line, "invalid JSON: a string, an array or an object is not closed")
	}
	_, err = jsonrow.CheckLine(row)
	if syntax, ok := errors.AsType[*jsonrow.SyntaxError](err); ok {
		return nil, s.bad(line, "invalid JSON: "+syntax.Reason) // its offset is not the sender's
	}
	return row[:len(row)-1], nil
}

// compact moves past an array or object that spans lines, and rewrites it in
// place as one line, with a newline. It checks only that the value closes.
func (s *splitter) compact() (row []byte, ok bool) {
	row = s.body[s.at:s.at]
	for depth, line := 0, s.line; ; {
		before := s.at
		c, ok := s.skip()
		if !ok {
			return nil, false
		}
		if s.at > before && depth > 0 && isWord(c) && isWord(row[len(row)-1]) {
			row = append(row, ' ') // or else the faulty 1 2 would pass as 12
		}
		end := s.at + 1
		switch c {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			if end, ok = s.stringEnd(); !ok {
				return nil, false
			}
		}
		row, s.at = append(row, s.body[s.at:end]...), end
		if depth <= 0 {
			if s.line == line {
				return nil, false
			}
			return append(row, '\n'), true // there is room, since a newline was dropped
		}
	}
}

// stringEnd returns the end of the string at s.at, if that is on its line.
func (s *splitter) stringEnd() (int, bool) {
	for i := s.at + 1; s.body[i] != '\n'; i++ {
		switch {
		case s.body[i] == '"':
			return i + 1, true
		case s.body[i] == '\\' && s.body[i+1] != '\n':
			i++
		}
	}
	return 0, false
}

func isWord(c byte) bool { return strings.IndexByte(`{}[],:"`, c) < 0 }

func (s *splitter) keep(row []byte, offset, line int) error {
	switch n := len(s.batch.Rows); {
	case len(row) > batch.MaxRowBytes:
		r := s.bad(line, batch.ErrTooLong.Error())
		r.status = http.StatusRequestEntityTooLarge
		return r
	case n == maxRows:
		return errRowCount
	case n%rowsPerLoan == rowsPerLoan-1:
		if err := s.memory.borrow(rowsPerLoan * rowBytes); err != nil {
			return err
		}
	}
	s.batch.Data = append(s.batch.Data, row...)
	s.batch.EndRow(offset, line)
	return nil
}

// bad refuses the request for its next row, which has line newlines before it.
func (s *splitter) bad(line int, reason string) *refusal {
	row := len(s.batch.Rows) + 1
	return &refusal{
		status: http.StatusBadRequest,
		Reason: fmt.Sprintf("row %d, on line %d: %s", row, line+1, reason),
		Row:    row,
		Line:   line + 1,
	}
}
