package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// inflater fills dst, exactly, from src. It never allocates by what src claims.
type inflater func(dst, src []byte) bool

var inflaters = map[format.CompressionCodec]inflater{
	format.Snappy: inflateSnappy,
	format.Gzip:   inflateGzip,
	format.Brotli: func(dst, src []byte) bool { return readExactly(dst, brotli.NewReader(bytes.NewReader(src))) },
	format.Lz4:    func(dst, src []byte) bool { return inflateHadoopLZ4(dst, src) || inflateLZ4(dst, src) },
	format.Zstd:   inflateZstd,
	format.Lz4Raw: inflateLZ4,
}

// inflate returns the size bytes that data stands for.
func (c *column) inflate(data []byte, size int64) []byte {
	p := &c.pages
	if p.chunk.Codec == format.Uncompressed {
		return data
	}
	inflate, ok := inflaters[p.chunk.Codec]
	if !ok {
		c.unsupported("the compression " + p.chunk.Codec.String())
	}
	p.inflated = p.file.resize(p.inflated, size)
	c.require(size == 0 || inflate(p.inflated, data), "a page cannot be decompressed")
	return p.inflated
}

func inflateSnappy(dst, src []byte) bool {
	if n, err := snappy.DecodedLen(src); err != nil || n != len(dst) {
		return false
	}
	_, err := snappy.Decode(dst, src)
	return err == nil
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

func inflateZstd(dst, src []byte) bool {
	decoder, err := zstdDecoder()
	if err != nil {
		fail(err)
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	return err == nil && copy(dst, out) == len(dst) && len(out) == len(dst)
}

func inflateGzip(dst, src []byte) bool {
	r, err := gzip.NewReader(bytes.NewReader(src))
	return err == nil && readExactly(dst, r)
}

// readExactly reads on to the end, which is where a checksum is checked.
func readExactly(dst []byte, r io.Reader) bool {
	if _, err := io.ReadFull(r, dst); err != nil {
		return false
	}
	_, err := io.ReadFull(r, make([]byte, 1))
	return errors.Is(err, io.EOF)
}

func inflateLZ4(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return err == nil && n == len(dst)
}

// inflateHadoopLZ4 reads what Spark means by the codec LZ4: blocks that each
// follow their two sizes. Other writers mean one bare block.
func inflateHadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > len(dst) || stored > len(src) || !inflateLZ4(dst[:size], src[:stored]) {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(dst) == 0 && len(src) == 0
}
