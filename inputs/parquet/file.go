package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"

	// maxPageBytes is the limit on the footer, and on a page before and after decoding.
	maxPageBytes = 256 << 20
	// maxHeldBytes is the limit on the pages of all columns together.
	maxHeldBytes = 2 << 30
)

var errEncrypted = errors.New("the Parquet file is encrypted; write it without encryption")

// file is what the columns share.
type file struct {
	r    io.ReaderAt
	size int64
	held atomic.Int64 // bytes in buffers
}

// footer is the part of format.FileMetaData that reading needs, which takes a
// tenth of the memory.
type footer struct {
	Schema    []format.SchemaElement `thrift:"2,required"`
	NumRows   int64                  `thrift:"3,required"`
	RowGroups []rowGroup             `thrift:"4,required"`
}

type rowGroup struct {
	Columns []struct {
		FilePath  string `thrift:"1,optional"`
		Meta      chunk  `thrift:"3,optional"`
		Encrypted []byte `thrift:"9,optional"`
	} `thrift:"1,required"`
	NumRows int64 `thrift:"3,required"`
}

// chunk locates the pages of one column in one row group.
type chunk struct {
	Codec            format.CompressionCodec `thrift:"4,required"`
	NumValues        int64                   `thrift:"5,required"`
	UncompressedSize int64                   `thrift:"6,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
}

func (f *file) readFooter() (ft footer) {
	const tailSize = 8 // the footer's size, and the magic
	switch string(f.read(nil, 0, min(f.size, int64(len(magic))))) {
	case magic:
	case encryptedMagic:
		fail(errEncrypted)
	default:
		fail(errors.New("this is not a Parquet file; check the input's format and path"))
	}
	end := f.size - tailSize
	if end < int64(len(magic)) || string(f.read(nil, end+4, 4)) != magic {
		fail(errors.New("the Parquet file has no footer, so it is cut short or still being written; copy or write it again"))
	}
	size := int64(binary.LittleEndian.Uint32(f.read(nil, end, 4)))
	if _, err := decodeThrift(f.read(nil, end-size, size), &ft); err != nil {
		fail(damaged("its footer cannot be decoded"))
	}
	return ft
}

// check makes sure that no record is passed over for a wrong count.
func (ft *footer) check(columns int) {
	var rows int64
	for _, group := range ft.RowGroups {
		if len(group.Columns) != columns || group.NumRows < 0 {
			fail(damaged("a row group does not match the schema"))
		}
		for _, c := range group.Columns {
			if c.FilePath != "" {
				fail(errors.New("the Parquet file only summarises others; exclude it from the input's path"))
			}
			if len(c.Encrypted) > 0 {
				fail(errEncrypted)
			}
		}
		rows += group.NumRows
	}
	if rows != ft.NumRows && ft.NumRows != 0 { // some writers leave the total out
		fail(damaged("its counts of records disagree"))
	}
}

// read returns n bytes at offset, in buf if they fit.
func (f *file) read(buf []byte, offset, n int64) []byte {
	if offset < 0 || n < 0 || offset > f.size-n {
		fail(damaged("it points outside itself"))
	}
	buf = f.resize(buf, n)
	if got, err := f.r.ReadAt(buf, offset); got < len(buf) {
		if errors.Is(err, io.EOF) {
			err = errors.New("it has shrunk")
		}
		fail(fmt.Errorf("read the Parquet file: %w", err))
	}
	return buf
}

// resize returns a buffer of n bytes to use in place of buf. Every size that
// the file dictates goes through it.
func (f *file) resize(buf []byte, n int64) []byte {
	if n <= int64(cap(buf)) {
		return buf[:n]
	}
	checkPageSize(n)
	room := n + n/8 // a column's pages differ a little
	f.hold(room - int64(cap(buf)))
	return make([]byte, n, room)
}

func (f *file) hold(n int64) {
	if f.held.Add(n) > maxHeldBytes {
		fail(fmt.Errorf("the Parquet file's columns need more than the limit of %d GiB at once; write it with smaller row groups", maxHeldBytes>>30))
	}
}

func checkPageSize(n int64) {
	if n > maxPageBytes {
		fail(fmt.Errorf("the Parquet file has a page or footer past the limit of %d MiB; write it with smaller row groups, or as several files", maxPageBytes>>20))
	}
}
