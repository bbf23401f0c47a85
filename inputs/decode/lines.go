package decode

import (
	"bytes"
	"fmt"
	"iter"

	"kayak/internal/batch"
	"kayak/internal/state"
)

// headSize is how much is kept of a reject that is too long.
const headSize = 1 << 10

// hole is the shortest run of NUL bytes that is taken for a hole: what a file
// holds where it was truncated under its writer, or lost blocks in a crash.
var hole = make([]byte, 8)

// byLine adds to cut what all formats made of lines have in common.
func (d *Decoder) byLine(cut cutter) cutter {
	return func(b *batch.Batch, w *window, p *state.Progress) (int, error) {
		if w.first {
			p.EndsInCR = d.endsInCR(w.data)
		}
		for i := 0; p.EndsInCR && i < len(w.data); i++ {
			if w.data[i] == '\r' {
				w.data[i] = '\n'
			}
		}
		if p.Skip != nil {
			return skipLine(b, w, p), nil
		}
		switch i := bytes.Index(w.data, hole); {
		case i == 0:
			p.Skip = &state.Skip{Offset: w.offset, Line: p.Line, Head: hole, Hole: true}
			return skipLine(b, w, p), nil
		case i > 0:
			w.data, w.last, w.end = w.data[:i], true, Final
		}
		line, _, ended := bytes.Cut(w.data, newline)
		if len(trimCR(line)) > batch.MaxRowBytes {
			p.Skip = &state.Skip{Offset: w.offset, Line: p.Line, Head: bytes.Clone(line[:headSize])}
			return skipLine(b, w, p), nil
		}
		if p.Unended && !isBlank(line) && (d.Format != "ndjson" || line[0] != '{') {
			if !ended && w.end != Final {
				return 0, nil
			}
			b.Reject(trimCR(line), 0, 0, "this is the rest of a line that was taken while it ended the file")
			p.Unended = !ended
			return min(len(line)+1, len(w.data)), nil
		}
		n, err := cut(b, w, p)
		if n > 0 {
			p.Unended = w.data[n-1] != '\n'
		}
		return n, err
	}
}

// endsInCR reports whether the lines at the start of a source end in CR alone,
// as Excel's Macintosh formats do. They have LF only inside cells.
func (d *Decoder) endsInCR(head []byte) bool {
	line, _, ended := bytes.Cut(head, newline)
	return bytes.IndexByte(trimCR(line), '\r') >= 0 && (!ended || d.Format == "csv")
}

// skipLine passes over a hole or a long line, and rejects it at its end.
func skipLine(b *batch.Batch, w *window, p *state.Progress) int {
	n, reason := bytes.IndexByte(w.data, '\n'), batch.ErrTooLong.Error()
	if p.Skip.Hole {
		n, reason = holeEnd(w.data), "a run of NUL bytes, as a crash or a truncation under the writer leaves"
	} else if p.Skip.Line == 0 && bytes.HasPrefix(p.Skip.Head, []byte("[")) {
		reason += `; for a JSON array of rows, set format = "json"`
	}
	p.Unended = false
	if n < 0 {
		if n = len(w.data); w.end == Open {
			return n
		}
		p.Unended = !p.Skip.Hole
	}
	endSkip(b, p, w.position(n), reason)
	return n
}

// holeEnd returns the index of the first byte that is not NUL, or -1.
func holeEnd(data []byte) int {
	if bytes.Count(data, hole[:1]) == len(data) {
		return -1
	}
	return len(data) - len(bytes.TrimLeft(data, "\x00"))
}

func endSkip(b *batch.Batch, p *state.Progress, offset int64, reason string) {
	b.Rejects = append(b.Rejects, batch.Reject{
		At:     batch.Position{Offset: p.Skip.Offset, Line: p.Skip.Line},
		Reason: reason,
		Bytes:  p.Skip.Head,
		Size:   offset - p.Skip.Offset,
	})
	p.Skip = nil
}

// wholeLines returns the length of the lines in w that may be taken.
func (w *window) wholeLines(parses func(line []byte) bool) int {
	if n := firstLines(w.data, maxRows); n < len(w.data) {
		w.last, w.end = false, Open
		return n
	}
	n := bytes.LastIndexByte(w.data, '\n') + 1
	if last := w.data[n:]; w.end == Final || w.end == Paused && (isBlank(last) || parses(last)) {
		return len(w.data)
	}
	return n
}

// firstLines returns the length of the first count lines, or of all data.
func firstLines(data []byte, count int) (n int) {
	const stride = 4 << 10
	for ; n < len(data); n += stride {
		found := countLines(data[n:min(n+stride, len(data))])
		if found >= count {
			break
		}
		count -= found
	}
	for ; count > 0 && n < len(data); count-- {
		n = endOfLine(data, n) + 1
	}
	return min(n, len(data))
}

// place is where a line begins in a window.
type place struct{ offset, line int }

// lines yields each line of data without its ending.
func lines(data []byte) iter.Seq2[place, []byte] {
	return func(yield func(place, []byte) bool) {
		var at place
		for line := range bytes.Lines(data) {
			if !yield(at, trimCR(bytes.TrimSuffix(line, newline))) {
				return
			}
			at = place{at.offset + len(line), at.line + 1}
		}
	}
}

var newline = []byte("\n")

func countLines(data []byte) int { return bytes.Count(data, newline) }

func trimCR(line []byte) []byte {
	for len(line) > 0 && line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	return line
}

func isBlank(line []byte) bool {
	for _, c := range line {
		if !isSpace(c) {
			return false
		}
	}
	return true
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

// endRow ends the row that starts at b.Data[begin], or rejects its source if
// there is a problem.
func endRow(b *batch.Batch, begin int, source []byte, at place, problem error) {
	if problem == nil && len(b.Data)-begin > batch.MaxRowBytes {
		problem = batch.ErrTooLong
	}
	if problem != nil {
		b.Data = b.Data[:begin]
		b.Reject(source, at.offset, at.line, problem.Error())
		return
	}
	b.EndRow(at.offset, at.line)
}

func lineError(line int64, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", line+1, fmt.Errorf(format, args...))
}
