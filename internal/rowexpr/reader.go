package rowexpr

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kayak/internal/jsonrow"
)

// maxScratchBytes is how much room a Reader keeps from one row to the next.
const maxScratchBytes = 1 << 20

// Reader evaluates expressions on one row after another. Compile them all, then
// call SetSource and SetRow before their Funcs. It is not safe for concurrent use.
type Reader struct {
	row, source slot
	readsSource bool
	scratch     []byte // holds what is computed for the row at hand
}

// Func returns the value of an expression as JSON, which is good until the next
// SetRow and must not be changed. An error names the file and line.
type Func func() ([]byte, error)

// SetRow makes a checked row, without white space around it, the one at hand.
// The outline is optional.
func (r *Reader) SetRow(row []byte, outline *jsonrow.Outline) {
	r.scratch = r.scratch[:0]
	r.row.fill(row, outline)
}

// ReadsSource reports whether any expression needs SetSource.
func (r *Reader) ReadsSource() bool { return r.readsSource }

// SetSource gives the JSON object that Source stands for.
func (r *Reader) SetSource(source []byte) { r.source.fill(source, nil) }

func (r *Reader) slot(f *field) *slot {
	if f.root == Source {
		r.readsSource = true
		return r.source.at(f.path)
	}
	return r.row.at(f.path)
}

// Compile returns the Func of e. What only passes a value on keeps its bytes:
// a field, an object or list written out, try, and jsondecode.
func (r *Reader) Compile(e Expr) Func {
	switch n := e.root.(type) {
	case *field:
		s := r.slot(n)
		return func() ([]byte, error) { return s.json, nil }
	case *hclsyntax.TupleConsExpr:
		return r.container("[]", make([][]byte, len(n.Exprs)), r.compileAll(n.Exprs))
	case *hclsyntax.ObjectConsExpr:
		if object := r.object(e); object != nil {
			return object
		}
	case *hclsyntax.FunctionCallExpr:
		if n.Name == "try" && !n.ExpandFinal {
			return firstThatWorks(r.compileAll(n.Args))
		} else if n.Name == "jsondecode" && !n.ExpandFinal {
			return r.embedded(e, r.Compile(Expr{n.Args[0]}))
		}
	}
	return r.computed(e)
}

func (r *Reader) compileAll(parts []node) (funcs []Func) {
	for _, part := range parts {
		funcs = append(funcs, r.Compile(Expr{part}))
	}
	return funcs
}

func (r *Reader) computed(e Expr) Func {
	evaluate := r.evaluator(e)
	if _, ok := constant(e.root); ok {
		fixed := evaluate()
		return func() ([]byte, error) { return fixed.json, fixed.err }
	}
	try := shortcuts{r}.of(e.root)
	errMatch := e.Errorf("the pattern of regex does not match the text")
	return func() ([]byte, error) {
		if try != nil {
			if v := r.canonical(try()); kindOf(v) == noMatch {
				return nil, errMatch
			} else if v != nil {
				return v, nil
			}
		}
		result := evaluate()
		return result.json, result.err
	}
}

// object returns nil unless the keys are fixed and distinct.
func (r *Reader) object(e Expr) Func {
	members, fixed := e.Members()
	keys, values := make([][]byte, len(members)), make([]Func, len(members))
	for i, m := range members {
		fixed = fixed && !slices.ContainsFunc(members[:i], func(earlier Member) bool { return earlier.Key == m.Key })
		keys[i], values[i] = append(jsonrow.AppendString(nil, []byte(m.Key)), ':'), r.Compile(m.Value)
	}
	if !fixed {
		return nil
	}
	return r.container("{}", keys, values)
}

// container joins values, each after its key, in brackets.
func (r *Reader) container(brackets string, keys [][]byte, values []Func) Func {
	parts := make([][]byte, len(values))
	return func() (_ []byte, err error) {
		for i, value := range values {
			if parts[i], err = value(); err != nil {
				return nil, err
			}
		}
		out := append(r.room(), brackets[0])
		for i, part := range parts {
			if i > 0 {
				out = append(out, ',')
			}
			out = append(append(out, keys[i]...), part...)
		}
		return r.hold(append(out, brackets[1])), nil
	}
}

func firstThatWorks(choices []Func) Func {
	return func() (v []byte, err error) {
		for _, choice := range choices {
			v, err = choice()
			if _, pastLimit := errors.AsType[limitError](err); err == nil || pastLimit {
				break
			}
		}
		return v, err
	}
}

// embedded returns the JSON that a string holds.
func (r *Reader) embedded(call Expr, arg Func) Func {
	otherwise := r.computed(call)
	return func() ([]byte, error) {
		v, err := arg()
		if err != nil || v[0] != '"' {
			return otherwise()
		}
		text := r.hold(jsonrow.AppendText(r.room(), v))
		if v, err = compact(r.room(), text); err != nil {
			return nil, call.Errorf("jsondecode: %w", err)
		}
		return r.hold(v), nil
	}
}

// room returns an empty buffer. What is appended to it is safe once it is held.
func (r *Reader) room() []byte { return r.scratch[len(r.scratch):] }

// hold keeps b, which came from the latest call of room, until the next row.
func (r *Reader) hold(b []byte) []byte {
	if n := len(r.scratch) + len(b); n <= cap(r.scratch) {
		r.scratch = r.scratch[:n]
	} else if cap(r.scratch) < maxScratchBytes/2 {
		r.scratch = make([]byte, 0, 2*cap(r.scratch)+256)
	}
	return b
}
