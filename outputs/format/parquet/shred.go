package parquet

import (
	"math"

	"kayak/internal/jsonrow"
	"kayak/outputs/format/shape"
)

// misfit is returned in place of an index when a value needs a wider type.
const misfit = -1

// A node spreads the values of one field over the columns below it, with the
// repetition and definition levels that record their nesting.
type node struct {
	kind shape.Kind
	def  uint8 // the definition level of a value that is not null

	column *columnWriter // of a field without fields or an element

	element *node // of a list
	rep     uint8 // of a list: the repetition level of any element but the first

	// An object gives its fields their nulls late, many at once, so that a row
	// costs what it has and not what it lacks.
	fields  []*node
	keys    *jsonrow.Keys
	objects int   // how many it has had
	runRep  uint8 // the repetition level of all those whose nulls are owed
	filled  int   // how many of its parent's objects this field has an entry for
	absent  nulls // of the object itself, since its last value
}

// nulls is a run of entries that are defined up to def.
type nulls struct {
	rep, def uint8
	count    int
}

// add takes the value that starts at i, and returns the index after it.
func (n *node) add(data []byte, i int, rep uint8) int {
	first := data[i]
	if first == 'n' {
		n.addNulls(rep, n.def-1, 1)
		return i + len("null")
	}
	switch n.kind {
	case shape.String:
		if first == '"' {
			return n.column.addString(rep, data, i)
		}
	case shape.Int, shape.Long, shape.Double, shape.Big:
		if first == '-' || first-'0' < 10 {
			return n.addNumber(data, i, rep)
		}
	case shape.Bool:
		if first == 't' || first == 'f' {
			n.column.addBool(rep, first == 't')
			return jsonrow.ValueEnd(data, i)
		}
	case shape.Object:
		if first == '{' {
			return n.addObject(data, i, rep)
		}
	case shape.List:
		if first == '[' {
			return n.addList(data, i, rep)
		}
	case shape.JSON:
		end := jsonrow.ValueEnd(data, i)
		n.column.addText(rep, data[i:end])
		return end
	}
	return misfit
}

func (n *node) addNumber(data []byte, i int, rep uint8) int {
	kind, integer, double, end := shape.Number(data, i)
	if kind != n.kind && shape.Join(kind, n.kind) != n.kind {
		return misfit
	}
	switch n.kind {
	case shape.Double:
		n.column.add64(rep, math.Float64bits(double))
	case shape.Big:
		v, _ := shape.BigType.Parse(data[i:end]) // its kind says that it fits
		n.column.addValue(rep, v)
	default:
		n.column.add64(rep, uint64(integer))
	}
	return end
}

func (n *node) addList(data []byte, i int, rep uint8) int {
	i, more := jsonrow.Next(data, i+1)
	if !more {
		n.element.addNulls(rep, n.def, 1)
	}
	for ; more; rep = n.rep {
		if i = n.element.add(data, i, rep); i == misfit {
			return misfit
		}
		i, more = jsonrow.Next(data, i)
	}
	return i
}

func (n *node) addObject(data []byte, start int, rep uint8) int {
	if rep != n.runRep || n.absent.count > 0 {
		n.settle()
		n.runRep = rep
	}
	at := &n.keys.Start
	for i := start + 1; ; {
		if at, i = n.keys.Next(at, data, i); at == nil {
			if n.objects++; n.column != nil {
				n.column.addText(rep, data[start:i])
			}
			return i
		}
		if at.Index == jsonrow.NoIndex {
			return misfit
		}
		field := n.fields[at.Index]
		if field.filled > n.objects {
			return misfit // the key is repeated
		}
		n.open(field)
		if i = field.add(data, i, rep); i == misfit {
			return misfit
		}
	}
}

// open readies a field for its value in the object that is being read.
func (n *node) open(field *node) {
	if field.filled < n.objects {
		n.catchUp(field)
	}
	field.filled++
}

func (n *node) catchUp(field *node) {
	field.addNulls(n.runRep, n.def, n.objects-field.filled)
	field.filled = n.objects
}

// settle gives an object's fields the nulls that they are owed.
func (n *node) settle() {
	for _, field := range n.fields {
		if field.filled < n.objects {
			n.catchUp(field)
		}
		if n.absent.count > 0 {
			field.addNulls(n.absent.rep, n.absent.def, n.absent.count)
		}
	}
	n.absent.count = 0
}

// addNulls gives each column below n entries that are defined up to def.
func (n *node) addNulls(rep, def uint8, count int) {
	switch {
	case n.column != nil:
		n.column.addNulls(rep, def, count)
	case n.element != nil:
		n.element.addNulls(rep, def, count)
	case n.absent.rep == rep && n.absent.def == def:
		n.absent.count += count
	default:
		n.settle()
		n.absent = nulls{rep, def, count}
	}
}

// settleAll leaves no null owed below n.
func (n *node) settleAll() {
	n.settle()
	for _, field := range n.fields {
		field.settleAll()
	}
	if n.element != nil {
		n.element.settleAll()
	}
}
