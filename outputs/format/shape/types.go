package shape

import (
	"strings"

	"kayak/internal/column"
)

var columnTypes = map[Kind]column.Type{
	Bool:   {Kind: column.Bool},
	Int:    {Kind: column.Int64},
	Long:   {Kind: column.Int64},
	Big:    BigType,
	Double: {Kind: column.Double},
	String: {Kind: column.String},
	Object: {Kind: column.JSON}, // one without fields
	JSON:   {Kind: column.JSON},
	Extra:  {Kind: column.JSON},
}

// ColumnType returns that of a field with no fields or element. It is zero for Null.
func (k Kind) ColumnType() column.Type { return columnTypes[k] }

// Describe returns the field's type, such as struct(id int64, tags list(string)).
func (f *Field) Describe() string {
	switch {
	case f.Kind == Null:
		return "null"
	case f.Kind == List:
		return "list(" + f.Element.Describe() + ")"
	case f.Kind != Object || len(f.Fields) == 0:
		return f.Kind.ColumnType().String()
	}
	members := f.Names()
	for i, field := range f.Fields {
		members[i] += " " + field.Describe()
	}
	return "struct(" + strings.Join(members, ", ") + ")"
}
