package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/column"
	"kayak/internal/jsonrow"
)

const (
	// A page closes at this many bytes of values, or less when columns are so
	// many that a worker's open pages would pass maxOpenBytes.
	maxPageBytes = 256 << 10
	maxOpenBytes = 8 << 20
	// A dictionary, with its table, may take the memory of this many pages.
	dictionaryPages = 4
	// maxPageEntries bounds a page that is mostly nulls.
	maxPageEntries = 1 << 20
)

// A columnWriter builds one column's chunk of each row group.
type columnWriter struct {
	// The open page. Values are in the plain encoding, but a bool takes a byte.
	values     []byte
	room       int // the length of values from which begin has more to do than count
	present    int // the latest values, which defs lacks so far
	reps, defs levels
	pageBytes  int

	leaf
	pager *pager

	// The closed pages.
	pages      [][]byte
	meta       format.ColumnMetaData
	dictionary dictionary
	indexed    bool // some page refers to the dictionary
	plain      bool // the dictionary was given up
	bounds     bounds
}

func newColumnWriter(l leaf, maxRep, maxDef uint8, p *pager) *columnWriter {
	return &columnWriter{
		leaf: l, pager: p,
		reps: levels{max: maxRep}, defs: levels{max: maxDef},
		pageBytes: min(maxPageBytes, p.share), dictionary: dictionary{maxBytes: dictionaryPages * min(2*maxPageBytes, p.share)},
	}
}

// begin records the levels of a value, which the caller then appends. Outside
// a list, that is mostly just to count it.
func (c *columnWriter) begin(rep uint8) {
	if len(c.values) >= c.room {
		c.prepare(rep)
	}
	c.present++
}

func (c *columnWriter) prepare(rep uint8) {
	c.closeIfFull(rep)
	if n := len(c.values); n >= cap(c.values)*3/4 && n < c.pageBytes {
		c.values = slices.Grow(c.values, min(3*n, c.pageBytes-n)+c.pageBytes/64) // append would take many more steps
	}
	if c.reps.max > 0 {
		c.pager.fail(c.reps.add(rep, 1))
	} else {
		c.room = min(cap(c.values)*3/4, c.pageBytes)
	}
}

// closeIfFull closes a full page before the next row, or at once within a huge one.
func (c *columnWriter) closeIfFull(rep uint8) {
	slack := 1
	if rep > 0 {
		slack = 4
	}
	if len(c.values) >= slack*c.pageBytes || c.defs.len() >= slack*maxPageEntries {
		c.closePage()
	}
}

// addPresent turns the count of values into their definition levels.
func (c *columnWriter) addPresent() {
	c.pager.fail(c.defs.add(c.defs.max, c.present))
	c.present = 0
}

func (c *columnWriter) addNulls(rep, def uint8, count int) {
	c.addPresent()
	c.closeIfFull(rep)
	c.meta.Statistics.NullCount += int64(count)
	c.pager.fail(c.defs.add(def, count))
	if c.reps.max > 0 {
		c.pager.fail(c.reps.add(rep, count))
	}
}

func (c *columnWriter) addBool(rep uint8, b bool) {
	c.begin(rep)
	var bit byte
	if b {
		bit = 1
	}
	c.values = append(c.values, bit)
}

func (c *columnWriter) add64(rep uint8, bits uint64) {
	c.begin(rep)
	c.values = binary.LittleEndian.AppendUint64(c.values, bits)
}

func (c *columnWriter) addText(rep uint8, text []byte) {
	c.begin(rep)
	c.values = append(binary.LittleEndian.AppendUint32(c.values, uint32(len(text))), text...)
}

// addString adds the text of the JSON string that starts at i, and returns the index after it.
func (c *columnWriter) addString(rep uint8, data []byte, i int) int {
	c.begin(rep)
	start := len(c.values) + 4
	values, end := jsonrow.AppendTextAt(append(c.values, 0, 0, 0, 0), data, i)
	binary.LittleEndian.PutUint32(values[start-4:], uint32(len(values)-start))
	c.values = values
	return end
}

// addValue adds a value of the column's type, which is not text.
func (c *columnWriter) addValue(rep uint8, v column.Value) {
	switch c.physical {
	case asBool:
		c.addBool(rep, v.Int != 0)
	case asInt64:
		c.add64(rep, uint64(v.Int))
	case asDouble:
		c.add64(rep, math.Float64bits(v.Float))
	case asInt32:
		c.begin(rep)
		c.values = binary.LittleEndian.AppendUint32(c.values, uint32(v.Int))
	case asInt128:
		c.begin(rep)
		c.values = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.values, uint64(v.High)), uint64(v.Int))
	}
}

func (c *columnWriter) closePage() {
	c.addPresent()
	p, entries := c.pager, c.defs.len()
	if entries == 0 {
		return
	}
	body, err := c.reps.drain(p.body[:0])
	p.fail(err)
	body, err = c.defs.drain(body)
	p.fail(err)
	body, encoding := c.appendValues(body)
	p.body, c.values = body, c.values[:0]

	c.meta.NumValues += int64(entries)
	c.pages = append(c.pages, c.seal(body, encoding, format.PageHeader{
		Type: format.DataPage,
		DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(entries), Encoding: encoding,
			DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}),
	}))
}

// appendValues encodes the open page's values: by the dictionary for as long as
// that pays, and plainly from then on.
func (c *columnWriter) appendValues(body []byte) ([]byte, format.Encoding) {
	p := c.pager
	if c.physical == asBool {
		c.bounds.add(c.leaf, c.values)
		return appendBits(body, c.values), format.Plain
	}
	if !c.plain {
		known := len(c.dictionary.values)
		var ok bool
		if p.indexes, ok = c.dictionary.index(p.indexes[:0], c.values, c.width); ok {
			c.bounds.add(c.leaf, c.dictionary.values[known:])
			c.indexed = true
			return p.appendIndexes(body), format.RLEDictionary
		}
		c.plain = true
	}
	c.bounds.add(c.leaf, c.values)
	return append(body, c.values...), format.Plain
}

func appendBits(dst, bools []byte) []byte {
	for eight := range slices.Chunk(bools, 8) {
		var packed byte
		for i, b := range eight {
			packed |= b << i
		}
		dst = append(dst, packed)
	}
	return dst
}

// seal returns a page as it is stored, and counts it.
func (c *columnWriter) seal(body []byte, encoding format.Encoding, header format.PageHeader) []byte {
	page, headerSize := c.pager.seal(body, &header, c.physical == asDouble && encoding == format.Plain)
	c.meta.TotalUncompressedSize += int64(headerSize + len(body))
	c.meta.TotalCompressedSize += int64(len(page))
	if !slices.Contains(c.meta.Encoding, encoding) {
		c.meta.Encoding = append(c.meta.Encoding, encoding)
	}
	return page
}

// finish returns the chunk, which will lie at offset, and starts the next.
func (c *columnWriter) finish(offset int64) (format.ColumnMetaData, [][]byte) {
	c.closePage()
	c.meta.DataPageOffset = offset
	if c.indexed {
		page := c.seal(c.dictionary.values, format.Plain, format.PageHeader{
			Type:                 format.DictionaryPage,
			DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(c.dictionary.len()), Encoding: format.Plain}),
		})
		c.pages = slices.Insert(c.pages, 0, page)
		c.meta.DictionaryPageOffset = offset
		c.meta.DataPageOffset += int64(len(page))
	}
	meta, pages := c.meta, c.pages
	meta.Type, meta.PathInSchema, meta.Codec = c.stored, c.path, c.pager.codec.id
	meta.Encoding = append(meta.Encoding, format.RLE)
	meta.Statistics.MinValue, meta.Statistics.MaxValue = c.bounds.result(c.leaf)

	c.meta, c.pages, c.bounds, c.indexed, c.plain = format.ColumnMetaData{}, nil, bounds{}, false, false
	c.dictionary.reset()
	return meta, pages
}
