package parquet

import (
	"bufio"
	"encoding/binary"
	"io"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const magic = "PAR1"

// file writes row groups, and then the footer that locates them.
type file struct {
	w      *bufio.Writer // keeps its first error, for Flush to return
	offset int64
	rows   int64
	groups []encodedGroup
}

func newFile(w io.Writer) *file {
	f := &file{w: bufio.NewWriterSize(w, 64<<10), offset: int64(len(magic))}
	_, _ = f.w.WriteString(magic)
	return f
}

func (f *file) add(g *rowGroup) error {
	if g.rows == 0 {
		return nil
	}
	for _, page := range g.pages {
		if _, err := f.w.Write(page); err != nil {
			return err
		}
	}
	group := format.RowGroup{
		Columns: g.columns, NumRows: int64(g.rows), Ordinal: int16(len(f.groups)),
		FileOffset: f.offset, TotalCompressedSize: int64(g.size),
	}
	for i := range group.Columns {
		meta := &group.Columns[i].MetaData
		if slices.Contains(meta.Encoding, format.RLEDictionary) {
			meta.DictionaryPageOffset += f.offset
		}
		meta.DataPageOffset += f.offset
		group.TotalByteSize += meta.TotalUncompressedSize
	}
	encoded, err := thrift.Marshal(protocol, &group)
	f.groups = append(f.groups, encoded)
	f.offset += group.TotalCompressedSize
	f.rows += group.NumRows
	return err
}

func (f *file) finish(s *schema) error {
	encoded, err := thrift.Marshal(protocol, &footer{
		Version: 1, Schema: s.elements, NumRows: f.rows, RowGroups: f.groups, CreatedBy: "kayak version 1",
		ColumnOrders: slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, len(s.leaves)),
	})
	if err != nil {
		return err
	}
	_, _ = f.w.Write(encoded)
	_, _ = f.w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), magic...))
	return f.w.Flush()
}

// footer is format.FileMetaData with its row groups encoded already, which
// takes a tenth of the memory.
type footer struct {
	Version      int32                  `thrift:"1,required"`
	Schema       []format.SchemaElement `thrift:"2,required"`
	NumRows      int64                  `thrift:"3,required"`
	RowGroups    []encodedGroup         `thrift:"4,required"`
	CreatedBy    string                 `thrift:"6,optional"`
	ColumnOrders []format.ColumnOrder   `thrift:"7,optional"`
}

// encodedGroup is a thrift.Value that writes itself as it is.
type encodedGroup []byte

func (encodedGroup) Type() thrift.Type                                   { return thrift.STRUCT }
func (encodedGroup) DecodeFunc(thrift.DecodeFuncCache) thrift.DecodeFunc { return nil }
func (encodedGroup) NullFunc() thrift.NullFunc                           { return reflect.Value.IsNil }

func (encodedGroup) EncodeFunc(thrift.EncodeFuncCache) thrift.EncodeFunc {
	return func(w thrift.Writer, v reflect.Value, _ thrift.Flags) error {
		_, err := w.Writer().Write(v.Bytes())
		return err
	}
}
