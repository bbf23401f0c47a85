// Package shape infers the columns of rows. Types only ever widen, and always
// to one that holds every value exactly.
package shape

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kayak/internal/jsonrow"
)

// Limits on what gets a column. An object that would pass one stays JSON; for
// the row itself, the members in question go to the Extra column.
const (
	MaxColumns  = 4096 // at all levels, without the Extra column
	MaxFields   = 256  // of a nested object, beyond which its keys are likely data
	MaxDepth    = 32   // of objects and lists inside the row
	MaxKeyBytes = 255
)

// Kind is a type without its fields or element.
type Kind uint8

// The kinds. Join says how they widen.
const (
	Null Kind = iota // no value yet
	Bool
	Int    // integers that a double holds too
	Long   // integers of 64 bits
	Big    // integers of up to 38 digits
	Double // numbers that a double gives back unchanged
	String
	Object
	List
	JSON  // anything, as it was written
	Extra // the one field of the row that holds whatever has no column
)

// kindNames are stored in checkpoints.
var kindNames = []string{"null", "bool", "int", "long", "big", "double", "string", "object", "list", "json", "extra"}

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindNames[k]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kind) UnmarshalText(name []byte) error {
	i := slices.Index(kindNames, string(name))
	if i < 0 {
		return fmt.Errorf("unknown kind %q", name)
	}
	*k = Kind(i)
	return nil
}

// Join returns the narrowest kind that holds the values of both.
func Join(a, b Kind) Kind {
	switch a, b = min(a, b), max(a, b); {
	case a == b, a == Null, a == Int && b <= Double, a == Long && b == Big:
		return b
	}
	return JSON
}

// Field is a row, a member of an object or the element of a list.
type Field struct {
	Key     string   `json:"key,omitempty"`
	Kind    Kind     `json:"kind,omitzero"`
	Fields  []*Field `json:"fields,omitempty"`  // of an Object, in the order first seen
	Element *Field   `json:"element,omitempty"` // of a List

	keys    *jsonrow.Keys // of an Object, made on first use
	objects int           // how many values an Object has been shown
	seenIn  int           // the last of its parent's objects that had this member
}

// ExtraIndex returns the place of the Extra field, or jsonrow.NoIndex.
func (f *Field) ExtraIndex() int {
	return slices.IndexFunc(f.Fields, func(f *Field) bool { return f.Kind == Extra })
}

// Keys returns the keys of the fields.
func (f *Field) Keys() []string {
	keys := make([]string, len(f.Fields))
	for i, field := range f.Fields {
		keys[i] = field.Key
	}
	return keys
}

// Finder returns a new finder of the fields among an object's members.
func (f *Field) Finder() *jsonrow.Keys {
	keys := new(jsonrow.Keys)
	for i, field := range f.Fields {
		if field.Kind != Extra {
			keys.Add(field.Key, i)
		}
	}
	return keys
}

// Names returns a column name for each field. It is the key, unless that is
// empty or, to an engine that ignores case, an earlier field's name. Fields are
// only ever added at the end, so a name never changes.
func (f *Field) Names() []string {
	names := make([]string, len(f.Fields))
	taken := map[string]int{} // for each name, the last suffix tried after it
	for i, field := range f.Fields {
		stem := field.Key
		if stem == "" {
			stem = "_empty"
		}
		name, folded := stem, strings.ToLower(stem)
		for {
			if _, clash := taken[strings.ToLower(name)]; !clash {
				break
			}
			taken[folded]++
			name = stem + "_" + strconv.Itoa(taken[folded])
		}
		names[i], taken[strings.ToLower(name)] = name, 0
	}
	return names
}

func (f *Field) clone() *Field {
	c := &Field{Key: f.Key, Kind: f.Kind}
	for _, field := range f.Fields {
		c.Fields = append(c.Fields, field.clone())
	}
	if f.Element != nil {
		c.Element = f.Element.clone()
	}
	return c
}

func (f *Field) columns() (n int) {
	if f.Element != nil {
		return f.Element.columns()
	}
	for _, field := range f.Fields {
		if field.Kind != Extra {
			n += field.columns()
		}
	}
	return max(n, 1)
}

// settle makes JSON of each object that has had no member. No file can hold a
// struct without fields, so it was written as JSON, and must stay that.
func (f *Field) settle() {
	if f.Kind == Object && len(f.Fields) == 0 {
		f.Kind = JSON
	}
	for _, field := range f.Fields {
		field.settle()
	}
	if f.Element != nil {
		f.Element.settle()
	}
}

// Shape is what is known of an output's rows.
type Shape struct {
	Row *Field

	changes         int // counts the times that the shape has widened
	typed, hasExtra bool
	// columns does not fall when an object becomes JSON. So a key that once
	// found no room finds none later in the same part.
	columns int
}

// Load returns the shape that Save gave, or for nil an empty one. Unless typed
// is set, it will learn only the keys of rows, and nothing of their values.
func Load(saved json.RawMessage, typed bool) (*Shape, error) {
	s := &Shape{Row: &Field{Kind: Object}, typed: typed}
	if len(saved) > 0 {
		if err := json.Unmarshal(saved, s.Row); err != nil {
			return nil, fmt.Errorf("read the columns of earlier parts: %w", err)
		}
	}
	if len(s.Row.Fields) > 0 {
		s.columns, s.hasExtra = s.Row.columns(), s.Row.ExtraIndex() != jsonrow.NoIndex
	}
	return s, nil
}

// Save returns the shape, after a part is written, for the next part to start from.
func (s *Shape) Save() (json.RawMessage, error) {
	for _, field := range s.Row.Fields {
		field.settle()
	}
	return json.Marshal(s.Row)
}

// layout returns the row to lay a file out by. A file needs a column, so rows
// without any member get the Extra one.
func (s *Shape) layout() *Field {
	if len(s.Row.Fields) == 0 {
		return &Field{Kind: Object, Fields: []*Field{newExtra()}}
	}
	return s.Row
}

func newExtra() *Field { return &Field{Key: "_extra", Kind: Extra} }
