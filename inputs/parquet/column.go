package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// window is how many entries' levels are decoded at a time.
const window = 256

// column is a cursor over the entries of a leaf. An entry is a repetition
// level, a definition level, and a value if that level is the highest.
type column struct {
	// The window. Its entry at i is always there to look at, until ended.
	i, n       uint
	ended      bool
	defs, reps [window]uint8
	indexes    []uint32 // in dictionary, for the window's values still to come

	// The page.
	entries int // not yet in a window
	indexed bool
	values  []byte   // still to come, unless indexed
	offsets []uint32 // of those values, unless they are laid out as PLAIN

	defRuns, repRuns, indexRuns runs

	// The chunk.
	pages      pages
	dictionary dictionary

	path           string
	physical       format.Type
	width          int // of a value; 0 if it varies
	maxDef, maxRep uint8
	render         renderer
	isJSON         bool
	indexBuffer    [window]uint32
}

func newColumn(f *file, e *format.SchemaElement, at place) *column {
	c := &column{path: at.path, physical: e.Type.V, maxDef: at.def, maxRep: at.rep, pages: pages{file: f}}
	switch c.physical {
	case format.Boolean:
		c.width = 1
	case format.Int32, format.Float:
		c.width = 4
	case format.Int64, format.Double:
		c.width = 8
	case format.Int96:
		c.width = 12
	case format.FixedLenByteArray:
		c.width = int(e.TypeLength.V)
	}
	c.require(c.width > 0 || c.physical == format.ByteArray, "its type is unknown")
	c.render = rendererOf(e, c.width)
	c.require(c.render != nil, "its type does not go with its annotation")
	_, c.isJSON = logicalType(e).(*format.JsonType)
	return c
}

// begin puts the cursor on the first entry of a chunk.
func (c *column) begin(ch chunk) {
	c.pages.begin(ch)
	c.dictionary.reset()
	c.entries, c.ended = 0, false
	c.slide()
}

func (c *column) def() uint8 {
	if c.ended {
		c.damaged("it has fewer values than the row group has records")
	}
	return c.defs[c.i%window]
}

// rep is 0 once the column has ended, as if another record began.
func (c *column) rep() uint8 { return c.reps[c.i%window] }

func (c *column) advance() {
	if c.i++; c.i == c.n {
		c.slide()
	}
}

// slide decodes the next window.
func (c *column) slide() {
	for c.entries == 0 {
		if c.pages.entries == 0 {
			c.i, c.reps[0], c.ended = 0, 0, true
			return
		}
		c.loadPage()
	}
	n := min(c.entries, window)
	c.i, c.n, c.entries = 0, uint(n), c.entries-n
	c.require(c.maxRep == 0 || readRuns(&c.repRuns, c.reps[:n]), "its repetition levels are cut short")
	c.require(c.maxDef == 0 || readRuns(&c.defRuns, c.defs[:n]), "its definition levels are cut short")
	if c.indexed {
		c.indexes = c.indexBuffer[:bytes.Count(c.defs[:n], []byte{c.maxDef})]
		c.require(readRuns(&c.indexRuns, c.indexes), tooFewValues)
	}
}

const tooFewValues = "a page has fewer values than its levels call for"

// appendValue appends the entry's value as JSON, and advances.
func (c *column) appendValue(dst []byte, r *row) []byte {
	c.require(c.defs[c.i%window] == c.maxDef, "a definition level is too high")
	var problem error
	if c.indexed {
		index := c.indexes[0]
		c.indexes = c.indexes[1:]
		c.require(int(index) < c.dictionary.len(), "a value is not in its dictionary")
		dst, problem = c.dictionary.append(dst, index)
	} else {
		dst, problem = c.render(dst, c.take())
	}
	if problem != nil && r.problem == "" {
		r.problem = fmt.Sprintf("the column %q: %v", c.path, problem)
	}
	r.hasJSON = r.hasJSON || c.isJSON
	c.advance()
	return dst
}

// take returns the bytes of the page's next value.
func (c *column) take() (value []byte) {
	size := c.width
	switch {
	case c.offsets != nil:
		c.require(len(c.offsets) > 1, tooFewValues)
		size, c.offsets = int(c.offsets[1]-c.offsets[0]), c.offsets[1:]
	case size == 0:
		c.require(len(c.values) >= 4, tooFewValues)
		size, c.values = int(binary.LittleEndian.Uint32(c.values)), c.values[4:]
	}
	c.require(size <= len(c.values), tooFewValues)
	value, c.values = c.values[:size], c.values[size:]
	return value
}

func (c *column) require(ok bool, otherwise string) {
	if !ok {
		c.damaged(otherwise)
	}
}

func (c *column) damaged(cause string) {
	fail(damaged(fmt.Sprintf("in the column %q, %s", c.path, cause)))
}
