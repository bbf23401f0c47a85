// Package column describes the declared columns of csv and parquet data.
package column

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Column is a named, typed field of a row.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Names returns the names of columns.
func Names(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}

// Type is a column's type.
type Type struct {
	Kind      Kind `json:"kind"`
	Precision int  `json:"precision,omitempty"` // digits in all, for Decimal
	Scale     int  `json:"scale,omitempty"`     // digits after the point, for Decimal
}

// Kind is a type without its parameters, spelt as in a declaration.
type Kind string

// The kinds that a declaration may name.
const (
	String    Kind = "string"
	Bool      Kind = "bool"
	Int32     Kind = "int32"
	Int64     Kind = "int64"
	Double    Kind = "double"
	Timestamp Kind = "timestamp"
	Date      Kind = "date"
	JSON      Kind = "json"
	Decimal   Kind = "decimal"
)

// MaxPrecision is the most digits that lake engines read in a decimal.
const MaxPrecision = 38

// PlainTypes names the types that take no parameters.
var PlainTypes = []string{"string", "bool", "int32", "int64", "double", "timestamp", "date", "json"}

var decimalType = regexp.MustCompile(`^decimal\(\s*(\d{1,3})\s*,\s*(\d{1,3})\s*\)$`)

// ParseType reads a type as it is declared, such as int64 or decimal(12,2).
func ParseType(s string) (Type, error) {
	if slices.Contains(PlainTypes, s) {
		return Type{Kind: Kind(s)}, nil
	}
	m := decimalType.FindStringSubmatch(s)
	if m == nil {
		return Type{}, fmt.Errorf("unknown column type %q: use one of %s or decimal(precision,scale)", s, strings.Join(PlainTypes, " "))
	}
	// The pattern admits only short runs of digits.
	precision, _ := strconv.Atoi(m[1])
	scale, _ := strconv.Atoi(m[2])
	if precision < 1 || precision > MaxPrecision || scale > precision {
		return Type{}, fmt.Errorf("%s: the precision must be 1 to %d, and the scale no larger", s, MaxPrecision)
	}
	return Type{Kind: Decimal, Precision: precision, Scale: scale}, nil
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return string(t.Kind)
}
