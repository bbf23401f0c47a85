package parquet

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A pager turns the bodies of pages into their stored form. The columns of one
// shredder share it, and its buffers.
type pager struct {
	codec codec
	share int // of maxOpenBytes, for each column
	// err is the first failure of a library. None is expected of one that writes
	// to memory, so it is looked at once in a while and not for each value.
	err error

	body, packed []byte
	indexes      []int32
	header       bytes.Buffer
}

func (p *pager) fail(err error) {
	if err != nil && p.err == nil {
		p.err = err
	}
}

func (p *pager) appendIndexes(body []byte) []byte {
	var err error
	p.packed, err = new(rle.DictionaryEncoding).EncodeInt32(p.packed, p.indexes)
	p.fail(err)
	return append(body, p.packed...)
}

// seal returns a new slice of the header, which it completes, and the
// compressed body.
func (p *pager) seal(body []byte, header *format.PageHeader, doubles bool) (page []byte, headerSize int) {
	stored := body
	if p.codec.compress != nil {
		var err error
		p.packed, err = p.codec.compress(p.packed[:0], body, doubles)
		p.fail(err)
		stored = p.packed
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(stored))
	header.CRC = int32(crc32.ChecksumIEEE(stored))
	p.header.Reset()
	p.fail(thrift.NewEncoder(protocol.NewWriter(&p.header)).Encode(header))
	return slices.Concat(p.header.Bytes(), stored), p.header.Len()
}

var protocol = new(thrift.CompactProtocol)

type codec struct {
	id format.CompressionCodec
	// compress may use dst, an empty buffer. doubles says that src is mostly those.
	compress func(dst, src []byte, doubles bool) ([]byte, error)
}

var codecs = map[string]codec{
	"none":   {format.Uncompressed, nil},
	"snappy": {format.Snappy, compressSnappy},
	"gzip":   {format.Gzip, compressGzip},
	"zstd":   {format.Zstd, compressZstd},
}

func findCodec(name string) (codec, error) {
	c, ok := codecs[cmp.Or(name, "snappy")]
	if !ok {
		return c, fmt.Errorf("unknown compression %q", name)
	}
	return c, nil
}

func compressSnappy(dst, src []byte, _ bool) ([]byte, error) { return s2.EncodeSnappy(dst, src), nil }

var gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compressGzip(dst, src []byte, _ bool) ([]byte, error) {
	out, w := bytes.NewBuffer(dst), gzipWriters.Get().(*gzip.Writer)
	defer gzipWriters.Put(w)
	w.Reset(out)
	if _, err := w.Write(src); err != nil {
		return nil, err
	}
	err := w.Close()
	return out.Bytes(), err
}

var zstdEncoders [zstd.SpeedDefault + 1]sync.Pool // by level

func compressZstd(dst, src []byte, doubles bool) ([]byte, error) {
	level := zstd.SpeedFastest
	if doubles {
		// Decimal fractions share runs of five bytes, which only this level finds.
		level = zstd.SpeedDefault
	}
	encoder, ok := zstdEncoders[level].Get().(*zstd.Encoder)
	if !ok {
		var err error
		// A page has a checksum of its own.
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(maxPageBytes), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdEncoders[level].Put(encoder)
	return encoder.EncodeAll(src, dst), nil
}
