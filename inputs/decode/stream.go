package decode

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// MagicSize is how many bytes IsCompressed needs to be sure.
const MagicSize = 4

// maxZstdWindow is the limit of the zstd command too.
const maxZstdWindow = 128 << 20

var gzipMagic, zstdMagic = []byte("\x1f\x8b"), []byte("\x28\xb5\x2f\xfd")

// IsCompressed reports whether head starts a gzip or zstd stream.
func IsCompressed(head []byte) bool {
	return bytes.HasPrefix(head, gzipMagic) || bytes.HasPrefix(head, zstdMagic)
}

// Decompress returns the content of r, which need not be compressed. It waits
// for no more of r than it must, so that a pipe's first line is not held back.
func Decompress(r io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	// An error comes again at the first read.
	head, _ := buffered.Peek(1)
	if len(head) == 1 && (head[0] == gzipMagic[0] || head[0] == zstdMagic[0]) {
		head, _ = buffered.Peek(2)
		if bytes.HasPrefix(zstdMagic, head) {
			head, _ = buffered.Peek(MagicSize)
		}
	}
	switch {
	case bytes.HasPrefix(head, gzipMagic):
		return gzip.NewReader(buffered)
	case bytes.HasPrefix(head, zstdMagic):
		z, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return z.IOReadCloser(), nil
	}
	return io.NopCloser(buffered), nil
}
