package edit

import (
	"fmt"
	"iter"
	"slices"

	"golang.org/x/text/unicode/norm"

	"kayak/internal/jsonrow"
)

// Setter gives fields new values. A field that is there stays in its place; any
// other goes last in its object, which is made if it is missing or null. It is
// not safe for concurrent use.
type Setter struct {
	root   *tree
	values [][]byte
	done   []bool // by path, in the object at hand
}

// Set returns the Setter of these paths, none of which may contain another.
func Set(paths []Path) *Setter { return &Setter{root: newTree(paths), done: make([]bool, len(paths))} }

// Append appends row with a JSON value at each path.
func (s *Setter) Append(dst, row []byte, values [][]byte) ([]byte, error) {
	if row[0] != '{' {
		return nil, ErrNotObject
	}
	s.values = values
	return s.object(dst, s.root, row)
}

func (s *Setter) object(dst []byte, t *tree, data []byte) (_ []byte, err error) {
	for _, target := range t.targets {
		if target.isEnd {
			s.done[target.ends] = false // an object whose key is repeated gets them each time
		}
	}
	dst = append(dst, '{')
	for m := range t.members(data) {
		switch dst = append(dst, m.gap...); {
		case m.target == nil:
			dst = append(dst, m.value...)
		case m.target.isEnd || m.value[0] == 'n':
			dst = s.fresh(dst, m.target)
		case m.value[0] != '{':
			return nil, fmt.Errorf("the field %s is not an object, so nothing can be set in it", m.target.path)
		default:
			if dst, err = s.object(dst, m.target, m.value); err != nil {
				return nil, err
			}
		}
	}
	return s.finish(dst, t), nil
}

// fresh appends the value of t where there is none to build on.
func (s *Setter) fresh(dst []byte, t *tree) []byte {
	if t.isEnd {
		s.done[t.ends] = true
		return append(dst, s.values[t.ends]...)
	}
	dst, _ = s.object(dst, t, []byte("{}")) // it has no member to fail on
	return dst
}

// finish closes an object after adding what it lacks.
func (s *Setter) finish(dst []byte, t *tree) []byte {
	for _, child := range t.children {
		if s.lacks(child) {
			dst = jsonrow.AppendString(appendComma(dst), []byte(child.path[len(t.path)]))
			dst = s.fresh(append(dst, ':'), child)
		}
	}
	return append(dst, '}')
}

func (s *Setter) lacks(t *tree) bool {
	return t.isEnd && !s.done[t.ends] || slices.ContainsFunc(t.children, s.lacks)
}

// Merge appends row with the members of an object after its own, less those of
// its own that have the same keys.
func Merge(dst, row, object []byte) ([]byte, error) {
	if row[0] != '{' {
		return nil, ErrNotObject
	}
	var text []byte
	textOf := func(key []byte) []byte {
		text = jsonrow.AppendText(text[:0], key)
		return norm.NFC.Bytes(text)
	}
	// The row is most often the smaller: a line of text, and its parsed fields.
	stays := map[string]*bool{}
	for key := range rawMembers(row) {
		stays[string(textOf(key))] = new(true)
	}
	for key := range rawMembers(object) {
		if stay := stays[string(textOf(key))]; stay != nil {
			*stay = false
		}
	}
	dst = append(dst, '{')
	for key, whole := range rawMembers(row) {
		if *stays[string(textOf(key))] {
			dst = append(appendComma(dst), whole...)
		}
	}
	if start, more := jsonrow.Next(object, 1); more {
		return append(appendComma(dst), object[start:]...), nil
	}
	return append(dst, '}'), nil
}

// rawMembers yields the quoted key of each member of an object, and all of the member.
func rawMembers(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, whole []byte) bool) {
		for i, more := jsonrow.Next(object, 1); more; {
			key, value := jsonrow.Key(object, i)
			end := jsonrow.ValueEnd(object, value)
			if !yield(key, object[i:end]) {
				return
			}
			i, more = jsonrow.Next(object, end)
		}
	}
}
