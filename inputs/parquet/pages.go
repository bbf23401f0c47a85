package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

// pages is the place in a chunk, and the buffers that its pages pass through.
type pages struct {
	file    *file
	chunk   chunk
	offset  int64 // of the next page
	entries int64 // in the pages still to come

	stored, inflated, decoded []byte
}

func (p *pages) begin(ch chunk) {
	p.chunk, p.offset, p.entries = ch, ch.DataOffset, ch.NumValues
	if ch.DictionaryOffset > 0 && (ch.DictionaryOffset < ch.DataOffset || ch.DataOffset == 0) {
		p.offset = ch.DictionaryOffset
	}
}

// loadPage moves on by one page, which may hold no entries.
func (c *column) loadPage() {
	h, data := c.readPage()
	size := int64(h.UncompressedPageSize)
	switch {
	case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
		c.loadDictionary(c.inflate(data, size), int(h.DictionaryPageHeader.V.NumValues))

	case h.Type == format.DataPage && h.DataPageHeader.Valid:
		v1 := &h.DataPageHeader.V
		data = c.inflate(data, size)
		c.repRuns, data = c.cutLevels(data, c.maxRep, v1.RepetitionLevelEncoding)
		c.defRuns, data = c.cutLevels(data, c.maxDef, v1.DefinitionLevelEncoding)
		c.loadValues(data, v1.NumValues, v1.Encoding)

	case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
		v2 := &h.DataPageHeaderV2.V
		reps, defs := int(v2.RepetitionLevelsByteLength), int(v2.DefinitionLevelsByteLength)
		c.require(reps >= 0 && defs >= 0 && reps+defs <= min(len(data), int(size)), "a page's levels do not fit in it")
		c.repRuns = runs{data: data[:reps], width: bits.Len8(c.maxRep)}
		c.defRuns = runs{data: data[reps : reps+defs], width: bits.Len8(c.maxDef)}
		if data = data[reps+defs:]; v2.IsCompressed.V || !v2.IsCompressed.Valid {
			data = c.inflate(data, size-int64(reps+defs))
		}
		c.loadValues(data, v2.NumValues, v2.Encoding)

	default:
		c.require(h.Type == format.IndexPage, "a page's type is unknown")
	}
}

// readPage returns the next page as it is stored.
func (c *column) readPage() (h format.PageHeader, data []byte) {
	p := &c.pages
	// Only decoding tells a header's size, and statistics can make it large.
	for guess := int64(1 << 10); ; guess *= 32 {
		p.stored = p.file.read(p.stored, p.offset, min(guess, p.file.size-p.offset))
		n, err := decodeThrift(p.stored, &h)
		if err == nil {
			p.offset += int64(n)
			break
		}
		c.require(guess < 32<<20 && guess < p.file.size-p.offset, "a page's header cannot be decoded")
	}
	c.require(h.UncompressedPageSize >= 0 && int64(h.UncompressedPageSize) <= p.chunk.UncompressedSize, "a page is larger than its column")
	p.stored = p.file.read(p.stored, p.offset, int64(h.CompressedPageSize))
	p.offset += int64(len(p.stored))
	c.require(h.CRC == 0 || uint32(h.CRC) == crc32.ChecksumIEEE(p.stored), "a page's checksum is wrong")
	return h, p.stored
}

// cutLevels takes the levels off the front of a version 1 page.
func (c *column) cutLevels(data []byte, highest uint8, encoding format.Encoding) (levels runs, rest []byte) {
	if highest == 0 {
		return runs{}, data
	}
	if encoding != format.RLE {
		c.unsupported("the level encoding " + encoding.String())
	}
	data, rest = c.cutSized(data)
	return runs{data: data, width: bits.Len8(highest)}, rest
}

// cutSized takes a length, and that many bytes, off the front of data.
func (c *column) cutSized(data []byte) (sized, rest []byte) {
	c.require(len(data) >= 4 && int(binary.LittleEndian.Uint32(data)) <= len(data)-4, "a page is cut short")
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}
