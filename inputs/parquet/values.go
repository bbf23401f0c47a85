package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// loadValues sets the cursor up for a data page of the given entries. Plain
// values and dictionary indexes are read where they lie.
func (c *column) loadValues(data []byte, entries int32, encoding format.Encoding) {
	c.require(entries >= 0 && int64(entries) <= c.pages.entries, "a page has more values than its column")
	c.entries, c.pages.entries = int(entries), c.pages.entries-int64(entries)
	c.indexed, c.values, c.offsets = false, data, nil
	switch {
	case len(data) == 0: // all null
	case c.physical == format.Boolean:
		c.loadBooleans(data, encoding)
	case encoding == format.Plain:
	case encoding == format.RLEDictionary, encoding == format.PlainDictionary: //nolint:staticcheck // writers still use the old name
		c.require(data[0] <= 32, "a page's indexes are too wide")
		c.indexed, c.indexRuns = true, runs{data: data[1:], width: int(data[0])}
	default:
		c.decode(data, encoding)
	}
}

// loadBooleans reads bits as indexes in a dictionary of false and true.
func (c *column) loadBooleans(data []byte, encoding format.Encoding) {
	c.loadDictionary([]byte{0, 1}, 2)
	c.indexed = true
	switch encoding {
	case format.Plain:
		c.indexRuns = runs{width: 1, packed: data, left: 8 * len(data)}
	case format.RLE:
		data, _ = c.cutSized(data)
		c.indexRuns = runs{width: 1, data: data}
	default:
		c.unsupported("the encoding " + encoding.String())
	}
}

// decode has parquet-go decode a whole page, once it is known what that takes.
func (c *column) decode(data []byte, encoding format.Encoding) {
	decoder, kind, size := parquet.LookupEncoding(encoding), c.kind(), len(data)
	switch encoding {
	case format.ByteStreamSplit:
	case format.DeltaBinaryPacked:
		// DuckDB's deltas of an INT32 can take 33 bits, which only this decoder gets right.
		c.require(c.physical == format.Int32 || c.physical == format.Int64, "a page's encoding does not go with its type")
		n, _ := c.cutDeltas(data)
		kind, size = parquet.Int64Type, 8*n
	case format.DeltaLengthByteArray:
		c.cutDeltas(data)
	case format.DeltaByteArray: // the lengths of prefixes, then of suffixes
		_, rest := c.cutDeltas(data)
		c.cutDeltas(rest)
		size = decoder.EstimateDecodeByteArraySize(data)
	default:
		c.unsupported("the encoding " + encoding.String())
	}
	c.pages.decoded = c.pages.file.resize(c.pages.decoded, int64(size))
	values, err := kind.Decode(kind.NewValues(c.pages.decoded[:0], nil), data, decoder)
	c.require(err == nil, "a page's values cannot be decoded")
	if c.values, c.offsets = values.Data(); c.width > 0 {
		c.offsets = nil
	}
	if encoding == format.DeltaBinaryPacked && c.physical == format.Int32 {
		c.values = narrow(c.values)
	}
}

// narrow turns INT64s into INT32s, in place.
func narrow(values []byte) []byte {
	for i := range len(values) / 8 {
		binary.LittleEndian.PutUint32(values[4*i:], binary.LittleEndian.Uint32(values[8*i:]))
	}
	return values[:len(values)/2]
}

func (c *column) kind() parquet.Type {
	switch c.physical {
	case format.Int32:
		return parquet.Int32Type
	case format.Int64:
		return parquet.Int64Type
	case format.Float:
		return parquet.FloatType
	case format.Double:
		return parquet.DoubleType
	case format.ByteArray:
		return parquet.ByteArrayType
	}
	return parquet.FixedLenByteArrayType(c.width)
}

// cutDeltas checks that data starts with DELTA_BINARY_PACKED numbers, no more
// than the page has entries. It returns their count and what follows them.
func (c *column) cutDeltas(data []byte) (count int, rest []byte) {
	const cause = "a page's deltas are not well formed"
	next := func() uint64 {
		v, n := binary.Uvarint(data)
		c.require(n > 0, cause)
		data = data[n:]
		return v
	}
	block, miniblocks, total := next(), next(), next()
	next() // the first number
	c.require(miniblocks > 0 && miniblocks <= block && block <= 1<<16 && total <= uint64(c.entries), cause)
	checkPageSize(8 * int64(total))
	each := int(block / miniblocks)
	for left := int(total) - 1; left > 0; {
		next() // the least delta
		c.require(int(miniblocks) <= len(data), cause)
		widths := data[:miniblocks]
		for data = data[miniblocks:]; left > 0 && len(widths) > 0; left, widths = left-each, widths[1:] {
			c.require(widths[0] <= 64, cause)
			data = data[min(each*int(widths[0])/8, len(data)):] // some writers do not pad the last
		}
	}
	return int(total), data
}

func (c *column) unsupported(what string) {
	fail(fmt.Errorf("the Parquet column %q uses %s, which kayak cannot read; write the file again with a writer's defaults", c.path, what))
}
