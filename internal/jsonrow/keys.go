package jsonrow

import (
	"encoding/binary"

	"golang.org/x/text/unicode/norm"
)

const (
	// NoIndex is the index of a key that was never added.
	NoIndex = -1

	// Bounds on what Keys remembers, whatever it is shown.
	maxRemembered    = 8192
	maxRememberedLen = 256
)

// Keys finds the members of checked objects among a list of keys. Objects from
// one source mostly spell and order their keys alike, so it remembers what
// followed each key before, and most often needs only to compare those bytes.
// It is not safe for concurrent use.
type Keys struct {
	// Start stands before an object's first member.
	Start Cursor
	// Normal has keys found by their text in Unicode's normal form C.
	Normal bool

	byText   map[string]*Cursor
	stranger Cursor // stands for every key that is not remembered
	text     []byte
}

// Cursor is a place in an object: just after the member that has some key.
type Cursor struct {
	// Index is the key's place in the list, or NoIndex.
	Index int

	// The latest two guesses suit an optional member, or two kinds of row.
	guesses [2]guess
}

// A guess is all the bytes from the end of one value to the start of the next.
type guess struct {
	words, masks [2]uint64 // of the first 16 bytes
	rest         string
	size         int
	next         *Cursor
}

// Add gives the key with this text an index.
func (k *Keys) Add(text string, index int) { k.remember(text).Index = index }

func (k *Keys) remember(text string) *Cursor {
	if k.byText == nil {
		k.byText = map[string]*Cursor{}
	}
	if k.byText[text] == nil {
		k.byText[text] = &Cursor{Index: NoIndex}
	}
	return k.byText[text]
}

// Next moves from at to the object's next member, and returns the index of its
// value. i is the index after the opening brace or after a value. If there is
// no more, Next returns nil and the index after the closing brace.
func (k *Keys) Next(at *Cursor, data []byte, i int) (next *Cursor, value int) {
	if data[i] == '}' {
		return nil, i + 1
	}
	if i+16 < len(data) {
		head := data[i : i+16]
		w0, w1 := binary.LittleEndian.Uint64(head), binary.LittleEndian.Uint64(head[8:])
		if g := &at.guesses[0]; g.begins(w0, w1) && g.size <= 16 && data[i+g.size] > ' ' {
			return g.next, i + g.size
		}
		for n := range at.guesses {
			if g := &at.guesses[n]; g.begins(w0, w1) && hasWord(data[i+16:], g.rest) {
				return g.next, skipSpace(data, i+g.size)
			}
		}
	}
	return k.lookUp(at, data, i)
}

func (g *guess) begins(w0, w1 uint64) bool {
	return (w0^g.words[0])&g.masks[0]|(w1^g.words[1])&g.masks[1] == 0 && g.next != nil
}

func (k *Keys) lookUp(at *Cursor, data []byte, i int) (next *Cursor, value int) {
	start, more := Next(data, i)
	if !more {
		return nil, start
	}
	key, value := Key(data, start)
	if k.text = AppendText(k.text[:0], key); k.Normal {
		k.text = norm.NFC.Bytes(k.text)
	}
	if next = k.byText[string(k.text)]; next == nil {
		if len(k.byText) >= maxRemembered || len(k.text) > maxRememberedLen {
			k.stranger.Index = NoIndex
			return &k.stranger, value
		}
		next = k.remember(string(k.text))
	}
	if value-i <= maxRememberedLen {
		at.guesses[1], at.guesses[0] = at.guesses[0], newGuess(data[i:value], next)
	}
	return next, value
}

func newGuess(gap []byte, next *Cursor) guess {
	var head [16]byte
	n := copy(head[:], gap)
	return guess{
		words: [2]uint64{binary.LittleEndian.Uint64(head[:]), binary.LittleEndian.Uint64(head[8:])},
		masks: [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1},
		rest:  string(gap[n:]),
		size:  len(gap),
		next:  next,
	}
}
