package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// maxThriftDepth is twice what Parquet's structures need.
const maxThriftDepth = 16

var errThrift = errors.New("not one of Parquet's structures")

// decodeThrift decodes the struct that data starts with, and returns its size.
// The decoder believes any length and depth, so the struct is walked first.
func decodeThrift[T any](data []byte, v *T) (int, error) {
	var protocol thrift.CompactProtocol
	walker := protocol.NewReaderFromBytes(data)
	if err := walk(walker, thrift.STRUCT, 0); err != nil {
		return 0, err
	}
	return walker.BytesRead(), thrift.NewDecoder(protocol.NewReaderFromBytes(data)).Decode(v)
}

// walk passes over one value, which takes at least one byte.
func walk(r thrift.Reader, t thrift.Type, depth int) (err error) {
	if depth > maxThriftDepth {
		return errThrift
	}
	switch t {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		_, err = r.ReadInt8()
	case thrift.I16, thrift.I32, thrift.I64:
		_, err = r.ReadInt64()
	case thrift.DOUBLE:
		_, err = r.ReadFloat64()
	case thrift.BINARY:
		_, err = r.ReadBytes()
	case thrift.LIST, thrift.SET:
		var list thrift.List
		for list, err = r.ReadList(); err == nil && list.Size > 0; list.Size-- {
			err = walk(r, list.Type, depth+1)
		}
	case thrift.STRUCT:
		for err == nil {
			var field thrift.Field
			if field, err = r.ReadField(); err != nil || field.Type == thrift.STOP {
				break
			}
			if field.Type != thrift.TRUE && field.Type != thrift.FALSE { // whose type is their value
				err = walk(r, field.Type, depth+1)
			}
		}
	default:
		err = errThrift
	}
	return err
}
