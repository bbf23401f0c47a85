package csv

import (
	"kayak/internal/column"
	"kayak/internal/jsonrow"
	"kayak/outputs/format/shape"
)

// A converter turns rows into records.
type converter struct {
	*table
	*dialect
	finder  jsonrow.Keys
	fields  *jsonrow.Fields
	scratch []byte
}

func newConverter(t *table, d *dialect) *converter {
	c := &converter{table: t, dialect: d, fields: jsonrow.NewFields(t.keys, t.extra)}
	for i, key := range t.keys {
		if i != t.extra {
			c.finder.Add(key, i)
		}
	}
	return c
}

func (c *converter) appendRows(dst, rows []byte, _ bool) ([]byte, error) {
	inOrder := c.types == nil
	for i := 0; i < len(rows); {
		start, end := len(dst), 0
		if inOrder {
			dst, end, inOrder = c.appendInOrder(dst, rows, i)
		}
		if !inOrder {
			end = c.fields.Pick(rows, i)
			if c.extra == len(c.names) && len(c.fields.Value(c.extra)) > 0 {
				return dst, shape.ErrMisfit
			}
			dst = c.appendPicked(dst[:start])
		}
		if len(dst) == start {
			dst = append(dst, `""`...) // readers skip a blank line
		}
		dst, i = append(dst, "\r\n"...), jsonrow.SkipSpace(rows, end)+1
	}
	return dst, nil
}

// appendInOrder appends, in one pass, the cells of a row whose members come in
// the order of their columns. It gives up on any other row.
func (c *converter) appendInOrder(dst, rows []byte, i int) (_ []byte, end int, ok bool) {
	if rows[i] != '{' {
		return dst, 0, false
	}
	at, last, delimiters := &c.finder.Start, jsonrow.NoIndex, 0
	for i++; ; last = at.Index {
		if at, i = c.finder.Next(at, rows, i); at == nil {
			break
		}
		if at.Index <= last {
			return dst, 0, false
		}
		for ; delimiters < at.Index; delimiters++ {
			dst = c.appendDelimiter(dst)
		}
		dst, i = c.appendValue(dst, rows, i)
	}
	for ; delimiters < len(c.names)-1; delimiters++ {
		dst = c.appendDelimiter(dst)
	}
	return dst, i, true
}

func (c *converter) appendPicked(dst []byte) []byte {
	for n := range c.names {
		if n > 0 {
			dst = c.appendDelimiter(dst)
		}
		switch value := c.fields.Value(n); {
		case len(value) == 0:
		case n == c.extra:
			dst = c.appendCell(dst, value)
		case c.types != nil && c.types[n].Kind != column.String:
			dst = c.appendDeclared(dst, c.types[n], value)
		default:
			dst, _ = c.appendValue(dst, value, 0)
		}
	}
	return dst
}

// appendValue appends the value that starts at i, and returns the index after
// it. A string becomes its text, null nothing, and anything else its JSON.
func (c *converter) appendValue(dst, data []byte, i int) (_ []byte, end int) {
	first := data[i]
	if first == '"' {
		start := len(dst)
		if dst, end = jsonrow.AppendTextAt(dst, data, i); c.isBare(dst[start:]) {
			return dst, end
		}
		c.scratch = append(c.scratch[:0], dst[start:]...)
		return c.appendText(dst[:start], c.scratch), end
	}
	end = jsonrow.ValueEnd(data, i)
	switch {
	case first == 'n':
		return dst, end
	case first == '{' || first == '[' || c.inLiterals:
		return c.appendCell(dst, data[i:end]), end
	}
	return append(dst, data[i:end]...), end
}

func (c *converter) appendDeclared(dst []byte, t column.Type, value []byte) []byte {
	switch v, err := t.FromJSON(value); {
	case v.Null, err != nil: // screening keeps out what does not fit
		return dst
	case t.Kind == column.JSON:
		return c.appendCell(dst, value)
	default:
		c.scratch = t.Append(c.scratch[:0], v)
		return c.appendCell(dst, c.scratch)
	}
}
