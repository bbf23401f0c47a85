package parquet

import (
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/column"
	"kayak/internal/jsonrow"
	"kayak/outputs/format/shape"
)

// A rowGroup is encoded, and ready to go at any offset of a file.
type rowGroup struct {
	rows    int
	size    int
	columns []format.ColumnChunk // their offsets count from the group's start
	pages   [][]byte
}

// A shredder builds row groups, one after another.
type shredder struct {
	schema  *schema
	root    *node
	columns []*columnWriter
	picker  *jsonrow.Fields // if the schema picks fields
	pager   *pager
	rows    int // in earlier groups
}

func newShredder(s *schema, codec codec) *shredder {
	sh := &shredder{schema: s, pager: &pager{codec: codec, share: maxOpenBytes / len(s.leaves)}}
	sh.root = sh.newNode(s.row, 0, 0)
	if s.picksFields() {
		sh.picker = jsonrow.NewFields(s.row.Keys(), s.extra)
	}
	return sh
}

// newNode visits fields in the order in which the schema lists its leaves.
func (sh *shredder) newNode(f *shape.Field, rep, def uint8) *node {
	n := &node{kind: f.Kind, def: def}
	if f.Kind == shape.Object {
		n.keys = f.Finder()
	}
	for _, field := range f.Fields {
		n.fields = append(n.fields, sh.newNode(field, rep, def+1))
	}
	if f.Kind == shape.List {
		n.rep, n.element = rep+1, sh.newNode(f.Element, rep+1, def+2)
	} else if n.fields == nil {
		n.column = newColumnWriter(sh.schema.leaves[len(sh.columns)], rep, def, sh.pager)
		sh.columns = append(sh.columns, n.column)
	}
	return n
}

// addRows takes whole rows. After an error the shredder is of no more use.
func (sh *shredder) addRows(rows []byte) error {
	for i := 0; i < len(rows); {
		switch i = jsonrow.SkipSpace(rows, i); {
		case sh.picker != nil:
			i = sh.addPicked(rows, i)
		case rows[i] == '{':
			i = sh.root.addObject(rows, i, 0)
		default:
			i = misfit
		}
		if i == misfit {
			return shape.ErrMisfit
		}
		i = jsonrow.SkipSpace(rows, i) + 1
	}
	return sh.pager.err
}

func (sh *shredder) addPicked(rows []byte, i int) int {
	end := sh.picker.Pick(rows, i)
	for _, index := range sh.picker.Found {
		field, value := sh.root.fields[index], sh.picker.Value(index)
		sh.root.open(field)
		switch {
		case sh.schema.declared != nil:
			addDeclared(field.column, value)
		case index == sh.schema.extra:
			field.column.addText(0, value)
		case field.add(value[:len(value)+1], 0, 0) == misfit: // the next byte ends a number
			return misfit
		}
	}
	sh.root.objects++
	return end
}

func addDeclared(c *columnWriter, value []byte) {
	switch v, err := c.typ.FromJSON(value); {
	case v.Null, err != nil: // screening keeps out what does not fit
		c.addNulls(0, 0, 1)
	case c.typ.Kind == column.String && value[0] == '"':
		c.addString(0, value, 0)
	case c.typ.IsText():
		c.addText(0, value)
	default:
		c.addValue(0, v)
	}
}

// finishGroup returns the rows since the last call as a row group.
func (sh *shredder) finishGroup() (*rowGroup, error) {
	sh.root.settleAll()
	g := &rowGroup{rows: sh.root.objects - sh.rows, columns: make([]format.ColumnChunk, len(sh.columns))}
	sh.rows = sh.root.objects
	for i, c := range sh.columns {
		meta, pages := c.finish(int64(g.size))
		g.columns[i].MetaData = meta
		g.pages = append(g.pages, pages...)
		g.size += int(meta.TotalCompressedSize)
	}
	return g, sh.pager.err
}
