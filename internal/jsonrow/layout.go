package jsonrow

import (
	"sync/atomic"

	"kayak/internal/word"
)

// Checker checks one row after another, and is quicker for those that are laid
// out like an earlier one. Such a row is sound if the text between its plain
// values is the same, and those values are sound. The zero Checker is ready.
type Checker struct {
	layout uint64 // the number of these seams
	seams  []seam
	text   []byte // that the seams refer to
	credit int    // rises with each row that fits, and falls with each that does not
	pause  int    // rows to go until the next layout is taken
}

// A seam is all between two plain values, such as `},"tags":[`.
type seam struct {
	head, mask [2]uint64 // its first 16 bytes
	text       []byte
	ends       []int32 // where in it the row's own members end
}

const (
	maxLayoutBytes = 64 << 10
	fullCredit     = 16
	usualPause     = 64
)

var layoutsLearnt atomic.Uint64

// Line is CheckLine, and also fills in an empty outline unless it is nil.
func (c *Checker) Line(data []byte, outline *Outline) (int, error) {
	i, reason := c.scan(data, outline)
	return lineResult(data, i, reason)
}

// Value is Line for a value that need not end its line, such as an element of
// an array. It returns the value's length, with the spaces around it.
func (c *Checker) Value(data []byte) (int, error) {
	i, reason := c.scan(data, nil)
	if reason == "" || reason == moreFollows {
		return i, nil
	}
	return i, &SyntaxError{Offset: i, Reason: reason}
}

func (c *Checker) scan(data []byte, outline *Outline) (i int, reason string) {
	if len(c.seams) > 0 {
		if i, reason = scan(data, outline, c.seams); reason == "" || reason == moreFollows {
			if c.credit = min(c.credit+1, fullCredit); outline != nil {
				outline.layout = c.layout
			}
			return i, reason
		}
		if c.credit--; c.credit < 0 {
			c.seams, c.pause = c.seams[:0], usualPause
		}
		if outline != nil {
			outline.Reset()
		}
	}
	i, reason = scan(data, outline, nil)
	if c.pause--; c.pause < 0 && len(c.seams) == 0 && (reason == "" || reason == moreFollows) {
		c.learn(data[:i])
	}
	return i, reason
}

// learn takes the layout of a checked row.
func (c *Checker) learn(row []byte) {
	if c.credit, c.pause = 1, usualPause; len(row) > maxLayoutBytes || row[0] != '{' {
		return
	}
	c.layout = layoutsLearnt.Add(1)
	c.text = append(append(c.text[:0], row...), "\n               "...) // so that a head can be read anywhere
	var (
		text        = c.text
		ends        []int32
		from, depth int
	)
	for i := 0; ; {
		switch text[i] {
		case '{', '[':
			i, depth = i+1, depth+1
			continue
		case ',', ':', ' ', '\t', '\r':
			i++
			continue
		case '}', ']':
			if i, depth = i+1, depth-1; depth == 0 {
				c.addSeam(from, i, ends)
				return
			}
		default:
			end := ValueEnd(text, i)
			if text[skipSpace(text, end)] == ':' { // it is a key
				i = end
				continue
			}
			c.addSeam(from, i, ends)
			from, i, ends = end, end, nil
		}
		if depth == 1 {
			ends = append(ends, int32(i-from))
		}
	}
}

func (c *Checker) addSeam(from, to int, ends []int32) {
	s := seam{text: c.text[from:to], ends: ends}
	for half := range s.mask {
		s.mask[half] = 1<<(8*max(0, min(8, to-from-8*half))) - 1
		s.head[half] = word.At(c.text, from+8*half) & s.mask[half]
	}
	c.seams = append(c.seams, s)
}
