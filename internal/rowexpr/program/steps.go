package program

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/jsonrow"
	"kayak/internal/rowexpr"
	"kayak/internal/rowexpr/edit"
)

// Step is a Filter or a Map.
type Step interface{ addTo(*worker) }

// Filter lets through the rows for which Where is true.
type Filter struct{ Where rowexpr.Expr }

func (f Filter) addTo(w *worker) {
	where := w.reader().Compile(f.Where)
	w.stages = append(w.stages, func(row []byte) ([]byte, error) {
		v, err := where()
		if err != nil {
			return nil, err
		}
		switch string(v) {
		case `true`, `"true"`: // as in a condition of HCL
			return row, nil
		case `false`, `"false"`:
			return nil, nil
		}
		return nil, f.Where.Errorf("where must be true or false, and is %s: compare it with ==", describe(v))
	})
}

// Map sets fields, then keeps some, then drops some. Each part is optional.
type Map struct {
	At hcl.Range
	// Assignments all see the row as it came. Keep does not remove them.
	Assignments []Assignment
	// Merge is an object whose keys depend on the row.
	Merge      rowexpr.Expr
	Keep, Drop []edit.Path
}

// Assignment gives one field a value.
type Assignment struct {
	Path  edit.Path
	Value rowexpr.Expr
}

func (m Map) addTo(w *worker) {
	add := func(write func(dst, row []byte) ([]byte, error)) {
		w.edit(func(dst, row []byte) ([]byte, error) {
			out, err := write(dst, row)
			if _, placed := errors.AsType[rowexpr.Error](err); err != nil && !placed {
				err = rowexpr.Error{At: m.At, Err: err}
			}
			return out, err
		})
	}
	var assigned []edit.Path
	for _, a := range m.Assignments {
		assigned = append(assigned, a.Path)
	}
	if len(assigned) > 0 {
		add(m.assign(w.reader(), edit.Set(assigned)))
	}
	if m.Merge.IsSet() {
		add(m.merge(w.reader()))
	}
	if len(m.Keep) > 0 {
		add(edit.Keep(slices.Concat(m.Keep, assigned)).Append)
	}
	if len(m.Drop) > 0 {
		add(edit.Drop(m.Drop).Append)
	}
}

func (m Map) assign(r *rowexpr.Reader, setter *edit.Setter) func(dst, row []byte) ([]byte, error) {
	funcs, values := make([]rowexpr.Func, len(m.Assignments)), make([][]byte, len(m.Assignments))
	for i, a := range m.Assignments {
		funcs[i] = r.Compile(a.Value)
	}
	return func(dst, row []byte) (_ []byte, err error) {
		for i, f := range funcs {
			if values[i], err = f(); err != nil {
				return nil, err
			}
		}
		return shallow(setter.Append(dst, row, values))
	}
}

func (m Map) merge(r *rowexpr.Reader) func(dst, row []byte) ([]byte, error) {
	object := r.Compile(m.Merge)
	return func(dst, row []byte) ([]byte, error) {
		switch v, err := object(); {
		case err != nil:
			return nil, err
		case v[0] == 'n':
			return append(dst, row...), nil
		case v[0] != '{':
			return nil, m.Merge.Errorf("set must be an object, and is %s", describe(v))
		default:
			return shallow(edit.Merge(dst, row, v))
		}
	}
}

// shallow refuses a row that has come to be nested deeper than outputs may count on.
func shallow(row []byte, err error) ([]byte, error) {
	if len(row) > 2*jsonrow.MaxDepth && bytes.Count(row, []byte("{"))+bytes.Count(row, []byte("[")) > jsonrow.MaxDepth {
		if _, err := jsonrow.CheckLine(append(row, '\n')); err != nil {
			return nil, fmt.Errorf("the row would be nested deeper than the limit of %d levels", jsonrow.MaxDepth)
		}
	}
	return row, err
}

// describe names the kind of a JSON value.
func describe(v []byte) string {
	switch v[0] {
	case 'n':
		return "null"
	case 't', 'f':
		return "a bool"
	case '"':
		return "a string"
	case '[':
		return "a list"
	case '{':
		return "an object"
	}
	return "a number"
}
