// Package jsonrow checks and takes apart rows of JSON without building values.
package jsonrow

import (
	"bytes"
	"fmt"
	"math/bits"

	"kayak/internal/word"
)

// MaxDepth is the limit on arrays and objects inside one another.
const MaxDepth = 1000

// SyntaxError says where and why a line is not a row. It never quotes the line.
type SyntaxError struct {
	Offset int // in the line
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset+1, e.Reason)
}

// CheckLine checks that the first line of data is one JSON value by RFC 8259,
// in valid UTF-8. It returns the line's length without the newline, which data
// must contain, whether or not the line is good.
func CheckLine(data []byte) (int, error) {
	i, reason := scan(data, nil, nil)
	return lineResult(data, i, reason)
}

// Outline holds where the first values in a row's outermost object or array
// end, which spares a later pass the walk over them.
type Outline struct {
	// layout is the same for rows whose keys are, byte for byte. It is 0 if not known.
	layout uint64
	count  int32
	ends   [29]int32
}

// Reset empties the outline.
func (o *Outline) Reset() { o.layout, o.count = 0, 0 }

func (o *Outline) add(end int) {
	if uint(o.count) < uint(len(o.ends)) {
		o.ends[o.count] = int32(end)
		o.count++
	}
}

func lineResult(data []byte, i int, reason string) (int, error) {
	if reason == "" {
		return i, nil
	}
	n := i + bytes.IndexByte(data[i:], '\n')
	if len(bytes.TrimLeft(data[i:n], "\r")) == 0 {
		reason = "the line ends inside a value; ndjson needs each row whole on one line"
	}
	return n, &SyntaxError{Offset: i, Reason: reason}
}

// scan returns the index of the newline after the value that data starts
// with, or that of the first wrong byte and the reason.
//
// It is a state machine whose states are labels, since a call for each token
// costs a third of its speed. No state steps over a newline, which is what
// keeps i inside data.
//
// Given seams, it looks for those in place of brackets and keys, and any reason
// but moreFollows means only that the row does not have them.
func scan(data []byte, outline *Outline, seams []seam) (i int, reason string) {
	var (
		outer [MaxDepth/64 + 1]uint64 // the words of nest that have filled up
		nest  uint64                  // a bit a level, innermost lowest: 1 is an object
		depth uint
		isKey bool
	)
	if len(seams) == 0 {
		goto value
	}

seam:
	{
		s := &seams[0]
		if len(s.text) <= 16 && i+16 <= len(data) {
			if (word.At(data, i)&s.mask[0]^s.head[0])|(word.At(data, i+8)&s.mask[1]^s.head[1]) != 0 {
				return i, otherLayout
			}
		} else if !bytes.HasPrefix(data[i:], s.text) {
			return i, otherLayout
		}
		if outline != nil {
			for _, end := range s.ends {
				outline.add(i + int(end))
			}
		}
		if i, seams = i+len(s.text), seams[1:]; len(seams) == 0 {
			goto next
		}
	}

value:
	isKey = false
	switch c := data[i]; c {
	case '"':
		goto text
	case '{', '[':
		if len(seams) > 0 {
			return i, otherLayout
		}
		if depth == MaxDepth {
			return i, tooDeep
		}
		if depth%64 == 0 {
			outer[depth/64] = nest
		}
		depth++
		nest <<= 1
		if i = skipSpace(data, i+1); data[i] == c+2 { // the matching } or ]
			goto leave
		}
		if c == '[' {
			goto value
		}
		nest |= 1
		goto key
	case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		if c == '-' {
			i++
		}
		if data[i] == '0' {
			i++
		} else if i = skipDigits(data, i); !isDigit(data[i-1]) {
			return i, badNumber
		}
		if data[i] == '.' {
			if i = skipDigits(data, i+1); !isDigit(data[i-1]) {
				return i, badNumber
			}
		}
		if data[i]|0x20 == 'e' {
			if i++; data[i] == '+' || data[i] == '-' {
				i++
			}
			if i = skipDigits(data, i); !isDigit(data[i-1]) {
				return i, badNumber
			}
		}
		goto next
	case 't':
		if hasWord(data[i:], "true") {
			i += len("true")
			goto next
		}
	case 'f':
		if hasWord(data[i:], "false") {
			i += len("false")
			goto next
		}
	case 'n':
		if hasWord(data[i:], "null") {
			i += len("null")
			goto next
		}
	case ' ', '\t', '\r':
		i++
		goto value
	}
	return i, "expected a value"

key:
	if data[i] != '"' {
		if i = skipSpace(data, i); data[i] != '"' {
			return i, "expected a key in double quotes"
		}
	}
	isKey = true

text:
	i++
	for {
		for i+8 <= len(data) {
			if m := special(word.At(data, i)); m != 0 {
				i += bits.TrailingZeros64(m) / 8
				break
			}
			i += 8
		}
		if data[i] == '"' {
			break
		}
		if i, reason = checkCharacters(data, i); reason != "" {
			return i, reason
		}
	}
	i++
	if isKey {
		if data[i] != ':' {
			if i = skipSpace(data, i); data[i] != ':' {
				return i, "expected a colon after the key"
			}
		}
		i++
		goto value
	}

next:
	if len(seams) > 0 {
		goto seam
	}
	if depth <= 1 {
		if depth == 0 {
			if i = skipSpace(data, i); data[i] != '\n' {
				return i, moreFollows
			}
			return i, ""
		}
		if outline != nil {
			outline.add(i)
		}
	}
separator:
	switch c := data[i]; {
	case c == ',':
		i++
		if nest&1 == 1 {
			goto key
		}
		goto value
	case c == ']'+byte(nest&1)<<5: // ] in an array, } in an object
	case isSpace(c):
		i++
		goto separator
	default:
		return i, "expected a comma or a closing bracket"
	}

leave:
	i++
	nest >>= 1
	if depth--; depth%64 == 0 {
		nest = outer[depth/64]
	}
	goto next
}

const (
	badNumber   = "a number lacks a digit"
	otherLayout = "the row has another layout"
	moreFollows = "more follows the value; ndjson needs one row a line"
)

var tooDeep = fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth)

// special flags, in its top bit, the first of w's eight bytes that is a quote,
// a backslash, a control character or not ASCII. Flags above that one mean nothing.
func special(w uint64) uint64 {
	// Flipping bit 1 moves the quote to 0x20, just above the control characters.
	return (((w ^ word.Low*0x02) - word.Low*0x21) | ((w ^ word.Low*'\\') - word.Low) | w) & word.High
}

func skipSpace(data []byte, i int) int {
	for isSpace(data[i]) {
		i++
	}
	return i
}

func skipDigits(data []byte, i int) int {
	for isDigit(data[i]) {
		i++
	}
	return i
}

func hasWord(s []byte, word string) bool { return len(s) >= len(word) && string(s[:len(word)]) == word }

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r') }
func isDigit(c byte) bool { return c-'0' < 10 }
