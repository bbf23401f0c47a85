package decode

import (
	"bytes"
	"errors"
	"strings"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/state"
)

type span struct {
	begin, end int
	spaced     bool // it has white space outside its strings
}

// cutJSON takes the elements of arrays, and any other values, at the top of a
// document. It finds only where each ends; the Decode checks them.
func cutJSON(b *batch.Batch, w *window, p *state.Progress) (int, error) {
	if p.Skip != nil {
		return skipValue(b, w, p, *p.Skip)
	}
	var (
		rows []span
		i    int
	)
scan:
	for i < len(w.data) && len(rows) < maxRows {
		switch c := w.data[i]; {
		case isSpace(c):
			p.Unended = p.Unended && c != '\n'
			i++
		case p.InArray && (c == ',' || c == ']'):
			if p.After == "," || p.After == "[" && c == ',' {
				rows = append(rows, span{begin: i, end: i})
			}
			p.InArray, p.After, p.Unended = c == ',', string(c), c == ']'
			i++
		case !p.InArray && c != '{' && (p.Unended || !strings.ContainsRune(`["-0123456789tfn`, rune(c))):
			if i > 0 {
				break scan // the rows before it go first
			}
			return 0, lineError(p.Line, "expected a JSON array or object on a line of its own: repair the file, or set format to what it is")
		case !p.InArray && c == '[':
			p.InArray, p.After = true, "["
			i++
		default:
			n, spaced := valueEnd(w.data[i:], new(state.Nesting), p.InArray)
			if n < 0 && w.end != Open && !p.InArray && isJSON(w.data[i:]) {
				n = len(w.data) - i
			}
			if n < 0 {
				break scan
			}
			rows, p.After, p.Unended = append(rows, span{i, i + n, spaced}), "", !p.InArray
			i += n
		}
	}
	switch {
	case i > 0:
		b.Decode = func(b *batch.Batch) { decodeValues(b, rows) }
	case len(w.data) > batch.MaxRowBytes:
		return skipValue(b, w, p, state.Skip{Offset: w.offset, Line: p.Line, Head: bytes.Clone(w.data[:headSize])})
	case w.end != Open && (p.InArray || len(w.data) > 0):
		return 0, lineError(p.Line, "%w", errCutShort)
	}
	return i, nil
}

var (
	errCutShort   = errors.New("the JSON document ends before its brackets close: it is cut short, or still being written")
	errStrayComma = errors.New("invalid JSON: the array has a comma too many")
)

func skipValue(b *batch.Batch, w *window, p *state.Progress, skip state.Skip) (int, error) {
	n, _ := valueEnd(w.data, &skip.Nesting, p.InArray)
	p.Skip = &skip
	switch {
	case n >= 0:
		endSkip(b, p, w.position(n), batch.ErrTooLong.Error())
		p.After = ""
		return n, nil
	case w.end != Open && len(w.data) == 0:
		return 0, lineError(skip.Line, "%w", errCutShort)
	}
	return len(w.data), nil
}

// valueEnd returns where the value that goes on in data ends, or -1 with at
// moved to the end of data. An element runs up to the next comma, so that
// anything amiss between two commas is one reject.
func valueEnd(data []byte, at *state.Nesting, inArray bool) (end int, spaced bool) {
	depth, i := at.Depth, 0
	if at.InString {
		if i = stringEnd(data, at); i < 0 {
			return -1, spaced
		}
	}
	for ; i < len(data); i++ {
		switch data[i] {
		case '"':
			n := stringEnd(data[i+1:], at)
			if n < 0 {
				at.Depth = depth
				return -1, spaced
			}
			i += n
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 && inArray && data[i] == ']' {
				return i, spaced
			}
			if depth = max(0, depth-1); depth == 0 && !inArray {
				return i + 1, spaced
			}
		case ',':
			if depth == 0 && inArray {
				return i, spaced
			}
		case '\n':
			if depth == 0 && !inArray {
				return i, spaced
			}
			spaced = true
		case ' ', '\t', '\r':
			spaced = true
		}
	}
	at.Depth = depth
	return -1, spaced
}

// stringEnd returns the index after the closing quote, or -1. A newline ends
// a string too, which keeps a missing quote from spoiling later rows.
func stringEnd(data []byte, at *state.Nesting) int {
	i := 0
	if at.Escaped {
		i++
	}
	for ; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"', '\n':
			at.InString, at.Escaped = false, false
			return i + 1
		}
	}
	at.InString, at.Escaped = true, i > len(data)
	return -1
}

func decodeValues(b *batch.Batch, rows []span) {
	data := b.Take()
	var at place
	for _, row := range rows {
		at = place{row.begin, at.line + countLines(data[at.offset:row.begin])}
		begin, value := len(b.Data), data[row.begin:row.end]
		var err error
		switch {
		case len(value) == 0:
			err = errStrayComma
		case row.spaced:
			b.Data, err = jsonrow.AppendCompact(b.Data, value)
		default:
			b.Data = append(b.Data, value...)
			_, err = b.Checker.Line(append(b.Data, '\n')[begin:], nil)
		}
		endRow(b, begin, bytes.TrimRight(value, " \t\r\n"), at, err)
	}
}
