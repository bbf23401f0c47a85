package format_test

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"kayak/internal/testkit"
	"kayak/internal/testkit/awkward"
)

// A parquetFile is read with parquet-go as far as values and their levels, and
// put together into rows here, where no number passes through a float.
type parquetFile struct {
	*parquet.File
	t       *testing.T
	root    *parquetField
	columns [][]parquet.Value // what is left of the current row
}

type parquetField struct {
	meta.SchemaElement
	fields   []*parquetField
	rep, def int
	from, to int // its columns
}

func openParquet(t *testing.T, content string) *parquetFile {
	t.Helper()
	file, err := parquet.OpenFile(strings.NewReader(content), int64(len(content)))
	testkit.Must(t, err)
	f := &parquetFile{File: file, t: t}
	elements := file.Metadata().Schema
	var next func(rep, def int) *parquetField
	next = func(rep, def int) *parquetField {
		field := &parquetField{SchemaElement: elements[0], rep: rep, def: def, from: len(f.columns)}
		if elements = elements[1:]; field.RepetitionType.V == meta.Repeated {
			field.rep++
		}
		for range field.NumChildren.V {
			field.fields = append(field.fields, next(field.rep, def+1))
		}
		if field.fields == nil {
			f.columns = append(f.columns, nil)
		}
		field.to = len(f.columns)
		return field
	}
	f.root = next(0, 0)
	return f
}

// isList goes by the older annotation, since DuckDB writes only that.
func (f *parquetField) isList() bool {
	return f.ConvertedType.Valid && f.ConvertedType.V == deprecated.List
}

// String returns the field's type, such as {a:[INT64] b:STRING}.
func (f *parquetField) String() string {
	switch {
	case f.isList():
		return fmt.Sprint(f.fields[0].fields)
	case f.fields != nil:
		var fields []string
		for _, field := range f.fields {
			fields = append(fields, field.Name+":"+field.String())
		}
		return "{" + strings.Join(fields, " ") + "}"
	case f.LogicalType.Value != nil:
		return f.LogicalType.String()
	}
	return f.Type.V.String()
}

// rows returns the rows as awkward.Decode would, with the extra column put back.
func (f *parquetFile) rows() (rows []any) {
	for _, group := range f.RowGroups() {
		reader := group.Rows()
		for buf := make([]parquet.Row, 100); ; {
			n, err := reader.ReadRows(buf)
			for _, row := range buf[:n] {
				for i, values := range row.Range {
					f.columns[i] = values
				}
				rows = append(rows, withoutExtra(f.assemble(f.root).(map[string]any)))
			}
			if errors.Is(err, io.EOF) {
				break
			}
			testkit.Must(f.t, err)
		}
		testkit.Must(f.t, reader.Close())
	}
	return rows
}

func withoutExtra(row map[string]any) any {
	extra, ok := row["_extra"]
	members, isObject := extra.(map[string]any)
	if ok && !isObject {
		return extra
	}
	delete(row, "_extra")
	for key, value := range members {
		if row[key] == nil {
			row[key] = value
		}
	}
	return row
}

func (f *parquetFile) assemble(field *parquetField) any {
	first := f.columns[field.from][0]
	switch {
	case first.DefinitionLevel() < field.def:
		f.skip(field, first)
		return nil
	case field.isList() && first.DefinitionLevel() == field.def:
		f.skip(field, first)
		return []any{}
	case field.isList():
		element := field.fields[0].fields[0]
		list := []any{f.assemble(element)}
		for len(f.columns[field.from]) > 0 && f.columns[field.from][0].RepetitionLevel() > field.rep {
			list = append(list, f.assemble(element))
		}
		return list
	case field.fields != nil:
		object := map[string]any{}
		for _, member := range field.fields {
			if value := f.assemble(member); value != nil {
				object[member.Name] = value
			}
		}
		return object
	}
	f.skip(field, first)
	return f.scalar(field, first)
}

// skip drops an entry from each of a field's columns, which must agree on it.
func (f *parquetFile) skip(field *parquetField, first parquet.Value) {
	for i := field.from; i < field.to; i++ {
		if v := f.columns[i][0]; v.DefinitionLevel() != first.DefinitionLevel() || v.RepetitionLevel() != first.RepetitionLevel() {
			f.t.Fatalf("the columns of %s disagree: %+v and %+v", field.Name, first, v)
		}
		f.columns[i] = f.columns[i][1:]
	}
}

func (f *parquetFile) scalar(field *parquetField, v parquet.Value) any {
	switch v.Kind() {
	case parquet.Boolean:
		return v.Boolean()
	case parquet.Double:
		return awkward.Exactly(strconv.FormatFloat(v.Double(), 'g', -1, 64))
	case parquet.FixedLenByteArray:
		n := new(big.Int).SetBytes(v.ByteArray())
		if v.ByteArray()[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 128))
		}
		return awkward.Number(n.String())
	case parquet.ByteArray:
		if field.String() == "JSON" {
			return awkward.Decode(f.t, string(v.ByteArray()))
		}
		return string(v.ByteArray())
	}
	return awkward.Number(v.String())
}
