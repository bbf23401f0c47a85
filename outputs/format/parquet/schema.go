package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/column"
	"kayak/internal/jsonrow"
	"kayak/outputs/format/shape"
)

// schema is the layout of a file. Every field in it is optional.
type schema struct {
	row      *shape.Field
	declared []column.Column // if so, row has just their keys
	extra    int             // the place of the row's Extra field, if any

	elements []format.SchemaElement // depth first
	leaves   []leaf
}

// A leaf is a column of the file.
type leaf struct {
	path []string
	typ  column.Type // zero for a column that has had no value
	physical
}

// physical is how a type's values are stored.
type physical struct {
	stored format.Type
	width  int // of a value in a page that is being filled; 0 for text
}

var (
	asBool   = physical{format.Boolean, 1}
	asInt32  = physical{format.Int32, 4}
	asInt64  = physical{format.Int64, 8}
	asInt128 = physical{format.FixedLenByteArray, 16}
	asDouble = physical{format.Double, 8}
	asText   = physical{format.ByteArray, 0}
)

func newSchema(row *shape.Field) *schema {
	root := format.SchemaElement{Name: "schema", NumChildren: thrift.New(int32(len(row.Fields)))}
	return &schema{row: row, extra: row.ExtraIndex(), elements: []format.SchemaElement{root}}
}

func declaredSchema(columns []column.Column) *schema {
	row := &shape.Field{Kind: shape.Object}
	for _, c := range columns {
		row.Fields = append(row.Fields, &shape.Field{Key: c.Name})
	}
	s := newSchema(row)
	s.declared = columns
	for _, c := range columns {
		s.addLeaf([]string{c.Name}, c.Type)
	}
	return s
}

func inferredSchema(row *shape.Field) *schema {
	s := newSchema(row)
	s.addFields(nil, row)
	return s
}

// picksFields reports whether rows may have members that no column takes.
func (s *schema) picksFields() bool { return s.declared != nil || s.extra != jsonrow.NoIndex }

func (s *schema) addFields(path []string, f *shape.Field) {
	for i, name := range f.Names() {
		s.addField(slices.Concat(path, []string{name}), f.Fields[i])
	}
}

func (s *schema) addField(path []string, f *shape.Field) {
	e := optional(path)
	switch {
	case f.Kind == shape.List:
		e.NumChildren.Set(1)
		annotate(&e, &format.ListType{}, deprecated.List)
		s.elements = append(s.elements, e, format.SchemaElement{Name: "list", RepetitionType: thrift.New(format.Repeated), NumChildren: e.NumChildren})
		s.addField(slices.Concat(path, []string{"list", "element"}), f.Element)
	case len(f.Fields) > 0:
		e.NumChildren.Set(int32(len(f.Fields)))
		s.elements = append(s.elements, e)
		s.addFields(path, f)
	default:
		s.addLeaf(path, f.Kind.ColumnType())
	}
}

func (s *schema) addLeaf(path []string, t column.Type) {
	e := optional(path)
	p := describe(&e, t)
	if e.Type.Set(p.stored); p == asInt128 {
		e.TypeLength.Set(int32(p.width))
	}
	s.elements = append(s.elements, e)
	s.leaves = append(s.leaves, leaf{path, t, p})
}

// describe gives e the logical type for t, and returns the physical one.
func describe(e *format.SchemaElement, t column.Type) physical {
	switch t.Kind {
	case column.Bool:
		return asBool
	case column.Int32:
		return asInt32
	case column.Int64:
		return asInt64
	case column.Double:
		return asDouble
	case column.String:
		annotate(e, &format.StringType{}, deprecated.UTF8)
		return asText
	case column.JSON:
		annotate(e, &format.JsonType{}, deprecated.Json)
		return asText
	case column.Date:
		annotate(e, &format.DateType{}, deprecated.Date)
		return asInt32
	case column.Timestamp:
		annotate(e, &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}, deprecated.TimestampMicros)
		return asInt64
	case column.Decimal:
		e.Precision.Set(int32(t.Precision))
		e.Scale.Set(int32(t.Scale))
		annotate(e, &format.DecimalType{Precision: e.Precision.V, Scale: e.Scale.V}, deprecated.Decimal)
		switch {
		case t.Precision <= 9:
			return asInt32
		case t.Precision <= 18:
			return asInt64
		}
		return asInt128
	}
	e.LogicalType.Value = &format.NullType{}
	return asInt32
}

func optional(path []string) format.SchemaElement {
	return format.SchemaElement{Name: path[len(path)-1], RepetitionType: thrift.New(format.Optional)}
}

// annotate sets a logical type, and its older form for the readers that know only that.
func annotate(e *format.SchemaElement, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value = logical
	e.ConvertedType.Set(converted)
}
