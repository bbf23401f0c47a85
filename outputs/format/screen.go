package format

import (
	"errors"
	"fmt"
	"sync"

	"kayak/internal/column"
	"kayak/internal/jsonrow"
	"kayak/internal/rowexpr/program"
	"kayak/internal/state"
	"kayak/schema"
)

var errNotObject = errors.New("the row is not an object, so it has none of the declared columns")

// Program returns all that a pipeline does to its rows: its steps, its outputs'
// screens and their partitions.
func Program(pl *schema.Pipeline) *program.Program {
	p := pl.Program()
	for _, o := range pl.Outputs {
		if screen := Screen(state.Encoding(o.Encodes())); screen != nil {
			p.Screens = append(p.Screens, screen)
		}
	}
	return p
}

// Screen returns nil if every row fits the encoding. Otherwise it returns a
// function, safe for concurrent use, that says why a checked row does not. Only
// rows that pass may be given to Encode.
func Screen(enc state.Encoding) func(row []byte) error {
	if len(enc.Columns) == 0 {
		return nil
	}
	pickers := sync.Pool{New: func() any { return jsonrow.NewFields(column.Names(enc.Columns), jsonrow.NoIndex) }}
	return func(row []byte) error {
		if row[jsonrow.SkipSpace(row, 0)] != '{' {
			return errNotObject
		}
		fields := pickers.Get().(*jsonrow.Fields)
		defer pickers.Put(fields)
		fields.Pick(row, 0)
		for _, i := range fields.Found {
			c := &enc.Columns[i]
			if _, err := c.Type.FromJSON(fields.Value(i)); err != nil {
				return fmt.Errorf("column %q is declared %s: %w", c.Name, c.Type, err)
			}
		}
		return nil
	}
}
