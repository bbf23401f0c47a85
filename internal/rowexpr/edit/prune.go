package edit

import (
	"errors"
	"strings"

	"kayak/internal/jsonrow"
)

// ErrNotObject is the error for a row that can have no fields.
var ErrNotObject = errors.New("the row is not an object")

// Pruner removes fields. A path that meets an array goes on in each of its
// elements, and one that meets a repeated key in each of its values. It is not
// safe for concurrent use.
type Pruner struct {
	root  *tree
	keeps bool
}

// Drop returns a Pruner that removes the fields at these paths.
func Drop(paths []Path) *Pruner { return &Pruner{root: newTree(atEveryDot(paths))} }

// Keep returns a Pruner that removes all but the fields at these paths.
func Keep(paths []Path) *Pruner { return &Pruner{root: newTree(atEveryDot(paths)), keeps: true} }

// atEveryDot gives each field one place in a tree, however its path is spelt.
func atEveryDot(paths []Path) (split []Path) {
	for _, p := range paths {
		split = append(split, strings.Split(p.String(), "."))
	}
	return split
}

// Append appends what is left of row.
func (p *Pruner) Append(dst, row []byte) ([]byte, error) {
	if p.keeps && row[0] != '{' {
		return nil, ErrNotObject
	}
	if row[0] == '{' {
		return p.object(dst, p.root, row), nil
	}
	dst, _ = p.value(dst, p.root, row, 0)
	return dst, nil
}

// value appends the value at i, and returns the index after it.
func (p *Pruner) value(dst []byte, t *tree, data []byte, i int) ([]byte, int) {
	if data[i] == '[' {
		return p.array(dst, t, data, i)
	}
	end := jsonrow.ValueEnd(data, i)
	switch {
	case data[i] == '{':
		return p.object(dst, t, data[i:end]), end
	case p.keeps:
		return append(dst, "null"...), end // the other elements keep their indexes
	}
	return append(dst, data[i:end]...), end
}

func (p *Pruner) array(dst []byte, t *tree, data []byte, i int) ([]byte, int) {
	dst = append(dst, '[')
	for i++; ; {
		start, more := jsonrow.Next(data, i)
		if dst = append(dst, data[i:start]...); !more {
			return dst, start
		}
		dst, i = p.value(dst, t, data, start)
	}
}

func (p *Pruner) object(dst []byte, t *tree, data []byte) []byte {
	dst = append(dst, '{')
	for m := range t.members(data) {
		switch {
		case m.target != nil && !m.target.isEnd:
			if p.keeps && m.value[0] != '{' && m.value[0] != '[' {
				continue
			}
			dst, _ = p.value(appendGap(dst, m.gap), m.target, m.value, 0)
		case p.keeps == (m.target != nil):
			dst = append(appendGap(dst, m.gap), m.value...)
		}
	}
	return append(dst, '}')
}
