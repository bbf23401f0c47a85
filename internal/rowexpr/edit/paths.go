// Package edit sets, keeps and drops fields of checked rows. All that it does
// not change keeps its bytes and its place.
package edit

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"kayak/internal/jsonrow"
)

const maxPathKeys = 100

// Path names a field by its keys, outermost first. It also names a field whose
// keys have dots of their own, if they join up to the same text.
type Path []string

// ParsePath splits text at each dot that has no backslash before it.
func ParsePath(text string) (Path, error) {
	var p Path
	for key := range strings.SplitSeq(text, ".") {
		if n := len(p) - 1; n >= 0 && strings.HasSuffix(p[n], `\`) {
			p[n] = strings.TrimSuffix(p[n], `\`) + "." + key
		} else {
			p = append(p, key)
		}
	}
	switch {
	case slices.Contains(p, ""):
		return nil, fmt.Errorf(`%q is not the path of a field: join its keys with single dots, as in "user.email"`, text)
	case len(p) > maxPathKeys:
		return nil, fmt.Errorf("a path has more than %d keys", maxPathKeys)
	}
	return p, nil
}

// Contains reports whether q names the same field as p, or one inside it.
func (p Path) Contains(q Path) bool { return strings.HasPrefix(q.String()+".", p.String()+".") }

func (p Path) String() string { return strings.Join(p, ".") }

// tree holds paths by their keys. It is not safe for concurrent use.
type tree struct {
	path     Path
	children []*tree
	// ends is the index of the path that ends here, if isEnd.
	ends  int
	isEnd bool

	keys    jsonrow.Keys // finds each descendant by its keys from here, joined
	targets []*tree      // by their index in keys
}

func newTree(paths []Path) *tree {
	root := new(tree)
	for i, p := range paths {
		t := root
		for depth := range p {
			t = t.child(p[:depth+1])
		}
		t.ends, t.isEnd = i, true
	}
	root.index()
	return root
}

func (t *tree) child(p Path) *tree {
	i := slices.IndexFunc(t.children, func(c *tree) bool { return slices.Equal(c.path, p) })
	if i < 0 {
		i, t.children = len(t.children), append(t.children, &tree{path: p})
	}
	return t.children[i]
}

func (t *tree) index() {
	t.keys.Normal = true
	for _, child := range t.children {
		child.index()
		t.targets = append(append(t.targets, child), child.targets...)
	}
	for i, target := range t.targets {
		t.keys.Add(target.path[len(t.path):].String(), i)
	}
}

// member is one of an object, as a walk finds it.
type member struct {
	// gap runs from the end of the last value to the start of this one.
	gap, value []byte
	target     *tree // nil if no path leads to it
}

// members yields those of the object that data is.
func (t *tree) members(data []byte) iter.Seq[member] {
	return func(yield func(member) bool) {
		for at, i := &t.keys.Start, 1; ; {
			before := i
			if at, i = t.keys.Next(at, data, i); at == nil {
				return
			}
			end := jsonrow.ValueEnd(data, i)
			m := member{gap: data[before:i], value: data[i:end]}
			if i = end; at.Index != jsonrow.NoIndex {
				m.target = t.targets[at.Index]
			}
			if !yield(m) {
				return
			}
		}
	}
}

// appendGap appends a member's key, with a comma only if something is before it.
func appendGap(dst, gap []byte) []byte {
	if dst[len(dst)-1] == '{' {
		start, _ := jsonrow.Next(gap, 0)
		return append(dst, gap[start:]...)
	}
	return append(dst, gap...)
}

func appendComma(dst []byte) []byte {
	if c := dst[len(dst)-1]; c == '{' || c == '[' {
		return dst
	}
	return append(dst, ',')
}
