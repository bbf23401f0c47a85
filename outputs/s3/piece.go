package s3

import (
	"crypto/md5"
	"encoding/base64"
	"io"
	"sync"
)

const (
	minPieceSize = 8 << 20
	maxPieceSize = 5 << 30 // S3's limit, as is the next
	maxPieces    = 10_000
	chunkSize    = 128 << 10
)

// pieceSize returns the size of an object's next piece, after n others. Some
// stores want pieces of one size, so they grow only well past the hint, and
// then fast enough to hold 5 TiB.
func pieceSize(sizeHint int64, n int) int64 {
	size := max(minPieceSize, sizeHint/(maxPieces*2/5))
	if past := n - maxPieces/2; past >= 0 {
		size <<= 1 + past/(maxPieces/20)
	}
	return min(size, maxPieceSize)
}

type chunk [chunkSize]byte

var chunks = sync.Pool{New: func() any { return new(chunk) }}

// piece is the body of one request. It is made of pooled chunks, so that it
// takes no more memory than it holds and grows without copying.
type piece struct {
	chunks []*chunk
	size   int64
}

func (p *piece) append(data []byte) {
	for len(data) > 0 {
		if p.size%chunkSize == 0 {
			p.chunks = append(p.chunks, chunks.Get().(*chunk))
		}
		n := copy(p.from(p.size, chunkSize), data)
		data, p.size = data[n:], p.size+int64(n)
	}
}

// from returns up to n bytes at offset, as far as the end of their chunk.
func (p *piece) from(offset, n int64) []byte {
	rest := p.chunks[offset/chunkSize][offset%chunkSize:]
	return rest[:min(n, int64(len(rest)))]
}

// ReadAt serves reader, which keeps it within the piece.
func (p *piece) ReadAt(data []byte, offset int64) (n int, err error) {
	for n < len(data) {
		n += copy(data[n:], p.from(offset+int64(n), chunkSize))
	}
	return n, nil
}

func (p *piece) reader() io.ReadSeeker { return io.NewSectionReader(p, 0, p.size) }

// digest returns the piece's Content-MD5.
func (p *piece) digest() string {
	sum := md5.New()
	for offset := int64(0); offset < p.size; offset += chunkSize {
		sum.Write(p.from(offset, p.size-offset))
	}
	return base64.StdEncoding.EncodeToString(sum.Sum(nil))
}

// release empties the piece.
func (p *piece) release() {
	for _, c := range p.chunks {
		chunks.Put(c)
	}
	*p = piece{}
}
