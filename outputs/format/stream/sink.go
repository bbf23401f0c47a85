package stream

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"

	"kayak/outputs/format/chunk"
)

// A piece is the text of one chunk.
type piece struct {
	text        []byte
	first, last bool
	packed      bytes.Buffer // the sink's, from prepare to write
}

// A sink takes the pieces of a file.
type sink interface {
	// prepare is called for several pieces at once, and write then for each in order.
	prepare(*piece) error
	write(*piece) error
	// finish completes the file. release follows, whether or not that happened.
	finish() error
	release()
}

func newSink(w io.Writer, compression string) (sink, error) {
	switch compression {
	case "", "none":
		return plainSink{w}, nil
	case "gzip":
		return &gzipSink{plainSink: plainSink{w}}, nil
	case "zstd":
		return newZstdSink(w)
	}
	return nil, fmt.Errorf("unknown compression %q", compression)
}

type plainSink struct{ w io.Writer }

func (plainSink) prepare(*piece) error { return nil }
func (plainSink) finish() error        { return nil }
func (plainSink) release()             {}

func (s plainSink) write(p *piece) error {
	_, err := s.w.Write(p.text)
	return err
}

// gzipSink deflates each piece apart, and joins them into one gzip member,
// because some readers stop silently after the first.
type gzipSink struct {
	plainSink
	crc, size uint32
}

// gzipHeader is that of RFC 1952 with no name, time or system.
const gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // only a bad level fails
	return w
}}

func (*gzipSink) prepare(p *piece) error {
	p.packed.Reset()
	if p.first {
		p.packed.WriteString(gzipHeader)
	}
	deflater := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(deflater)
	deflater.Reset(&p.packed)
	if _, err := deflater.Write(p.text); err != nil {
		return err
	}
	if p.last {
		return deflater.Close()
	}
	return deflater.Flush() // ends on a whole byte, where the next piece can start
}

func (s *gzipSink) write(p *piece) error {
	s.crc = crc32.Update(s.crc, crc32.IEEETable, p.text)
	s.size += uint32(len(p.text))
	_, err := p.packed.WriteTo(s.w)
	return err
}

func (s *gzipSink) finish() error {
	return binary.Write(s.w, binary.LittleEndian, [2]uint32{s.crc, s.size})
}

// zstdSink writes one frame, which the library compresses on all cores.
type zstdSink struct {
	plainSink
	encoder *zstd.Encoder
}

var zstdEncoders sync.Pool

func newZstdSink(w io.Writer) (sink, error) {
	encoder, ok := zstdEncoders.Get().(*zstd.Encoder)
	if !ok {
		var err error
		// The window sets the size of a job, and so the memory.
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithConcurrentBlocks(true),
			zstd.WithEncoderConcurrency(chunk.Workers()), zstd.WithWindowSize(512<<10))
		if err != nil {
			return nil, err
		}
	}
	encoder.Reset(w)
	return zstdSink{plainSink{encoder}, encoder}, nil
}

func (s zstdSink) finish() error { return s.encoder.Close() }

func (s zstdSink) release() {
	s.encoder.Reset(nil) // waits for the encoder's goroutines
	zstdEncoders.Put(s.encoder)
}
