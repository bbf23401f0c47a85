package parquet

import (
	"fmt"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/jsonrow"
)

const (
	maxSchemaDepth = 255 // so that a level fits a byte
	maxColumns     = 100_000
)

type shape uint8

const (
	leaf shape = iota
	object
	list
	mapping
)

// node is a value of the schema, in the shape that JSON gives it.
type node struct {
	shape   shape
	columns []*column // all that lie under it
	// children are an object's fields, a list's element, or a map's entry.
	children []*node
	// label is the JSON before the node's value in its object: `,"name":`.
	label []byte

	// def is the least definition level at which the node is not null. A list
	// or map that only just reaches it is empty.
	def uint8
	// rep is the repetition level that continues a list or map.
	rep uint8
}

// treeBuilder consumes a schema, which lists its elements depth first.
type treeBuilder struct {
	file    *file
	rest    []format.SchemaElement
	columns []*column
}

// place is where an element stands in the schema.
type place struct {
	path     string
	depth    int
	def, rep uint8
}

func buildTree(f *file, schema []format.SchemaElement) *node {
	b := treeBuilder{file: f, rest: schema}
	root := b.object(b.take(), place{})
	if len(b.rest) > 0 {
		fail(damaged("its schema is not a tree"))
	}
	return root
}

func (b *treeBuilder) take() *format.SchemaElement {
	if len(b.rest) == 0 {
		fail(damaged("its schema is cut short"))
	}
	e := &b.rest[0]
	if b.rest = b.rest[1:]; !utf8.ValidString(e.Name) {
		fail(damaged("a column's name is not UTF-8"))
	}
	return e
}

// field builds the node of e, which is a list if e is repeated.
func (b *treeBuilder) field(e *format.SchemaElement, parent place) *node {
	at := place{path: e.Name, depth: parent.depth + 1, def: parent.def, rep: parent.rep}
	if parent.depth > 0 {
		at.path = fmt.Sprintf("%.200s.%s", parent.path, e.Name)
	}
	if at.depth > maxSchemaDepth || len(b.columns) == maxColumns {
		fail(fmt.Errorf("the Parquet file is past the limit of %d columns or %d levels of nesting", maxColumns, maxSchemaDepth))
	}
	switch e.RepetitionType.V {
	case format.Optional:
		at.def++
	case format.Repeated:
		at.def++
		at.rep++
		element := b.value(e, at)
		return &node{shape: list, columns: element.columns, children: []*node{element}, def: parent.def, rep: at.rep}
	}
	return b.value(e, at)
}

// value builds the node of one occurrence of e.
func (b *treeBuilder) value(e *format.SchemaElement, at place) *node {
	if e.Type.Valid && e.NumChildren.V == 0 {
		c := newColumn(b.file, e, at)
		b.columns = append(b.columns, c)
		return &node{shape: leaf, columns: []*column{c}, def: at.def}
	}
	inner := b.rest
	n := b.object(e, at)
	if len(n.children) != 1 || inner[0].RepetitionType.V != format.Repeated {
		return n
	}
	// A list or a map wraps one repeated field, which is a list already.
	repeated := n.children[0]
	entry := repeated.children[0]
	switch logicalType(e).(type) {
	case *format.ListType:
		// In a legacy list of two levels, the repeated group is itself the element.
		legacy := inner[0].Name == "array" || inner[0].Name == e.Name+"_tuple"
		if !legacy && entry.shape == object && len(entry.children) == 1 && inner[1].RepetitionType.V != format.Repeated {
			repeated.children = entry.children
		}
	case *format.MapType:
		if entry.shape == object && len(entry.children) == 2 {
			repeated.shape = mapping
		}
	default:
		return n
	}
	return repeated
}

func (b *treeBuilder) object(e *format.SchemaElement, at place) *node {
	n, first := &node{shape: object, def: at.def}, len(b.columns)
	for i := range e.NumChildren.V {
		e := b.take()
		child := b.field(e, at)
		child.label = append(jsonrow.AppendString([]byte(","), []byte(e.Name)), ':')
		if i == 0 {
			child.label = child.label[1:]
		}
		n.children = append(n.children, child)
	}
	n.columns = b.columns[first:]
	return n
}

// logicalType returns e's annotation, translating the kind that older writers use.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.List:
		return new(format.ListType)
	case deprecated.Map, deprecated.MapKeyValue:
		return new(format.MapType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	}
	return nil
}
