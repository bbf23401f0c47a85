package parquet

import (
	"bytes"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
)

// keptHead is how much of a row that is too long goes to its reject.
const keptHead = 4 << 10

// row assembles one record from the levels and values of its columns.
type row struct {
	start   int    // in the buffer
	problem string // why the row is rejected, if it is
	dropped int64  // bytes cut from a row that is too long
	hasJSON bool
}

// append appends the record at which root's columns stand.
func (r *row) append(dst []byte, root *node) []byte {
	*r = row{start: len(dst)}
	dst = r.bound(r.appendObject(dst, root), true)
	// A JSON value within the limit of depth may be past it inside its row.
	if r.hasJSON && r.problem == "" && len(dst)-r.start > 2*jsonrow.MaxDepth {
		if _, err := jsonrow.CheckLine(append(dst, '\n')[r.start:]); err != nil {
			r.problem = err.Error()
		}
	}
	return dst
}

// bound cuts a row that has grown too long, so that a huge list takes no memory.
func (r *row) bound(dst []byte, whole bool) []byte {
	if n := len(dst) - r.start; n > batch.MaxRowBytes || whole && r.dropped > 0 {
		r.problem = batch.ErrTooLong.Error()
		r.dropped += int64(n - keptHead)
		return dst[:r.start+keptHead]
	}
	return dst
}

func (r *row) appendValue(dst []byte, n *node) []byte {
	if len(n.columns) == 0 {
		return append(dst, "null"...) // the file holds nothing for an empty group
	}
	first := n.columns[0]
	def := first.def()
	switch {
	case def < n.def:
		n.pass(def)
		return append(dst, "null"...)
	case n.shape == leaf:
		return first.appendValue(dst, r)
	case n.shape == object:
		return r.appendObject(dst, n)
	}
	brackets := "[]"
	if n.shape == mapping {
		brackets = "{}"
	}
	if def == n.def {
		n.pass(def)
		return append(dst, brackets...)
	}
	for dst = append(dst, brackets[0]); ; dst = append(r.bound(dst, false), ',') {
		if n.shape == mapping {
			dst = r.appendEntry(dst, n.children[0])
		} else {
			dst = r.appendValue(dst, n.children[0])
		}
		more := first.rep() == n.rep
		for _, c := range n.columns[1:] {
			c.require(more == (c.rep() == n.rep), outOfStep)
		}
		if !more {
			return append(dst, brackets[1])
		}
	}
}

func (r *row) appendObject(dst []byte, n *node) []byte {
	dst = append(dst, '{')
	for _, child := range n.children {
		dst = r.appendValue(append(dst, child.label...), child)
	}
	return append(dst, '}')
}

// appendEntry appends a map's key and value. A key that is not a string is
// quoted, as JSON needs.
func (r *row) appendEntry(dst []byte, entry *node) []byte {
	start := len(dst)
	if dst = r.appendValue(dst, entry.children[0]); r.dropped == 0 && dst[start] != '"' {
		dst = jsonrow.AppendString(dst[:start], bytes.Clone(dst[start:]))
	}
	return r.appendValue(append(dst, ':'), entry.children[1])
}

const outOfStep = "it is out of step with the columns beside it"

// pass steps over a null or empty node, which has one entry in each column.
func (n *node) pass(def uint8) {
	for _, c := range n.columns {
		c.require(c.def() == def, outOfStep)
		c.advance()
	}
}
