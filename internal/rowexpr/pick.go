package rowexpr

import (
	"slices"

	"kayak/internal/jsonrow"
)

// slot holds the JSON at one path of the row at hand. The slots of the paths
// that expressions name form a tree.
type slot struct {
	key
	json     []byte
	children []*slot
	fields   *jsonrow.Fields // picks the children
}

// at returns the slot at a path below s, adding it if need be.
func (s *slot) at(path []key) *slot {
	if len(path) == 0 {
		return s
	}
	i := slices.IndexFunc(s.children, func(child *slot) bool { return child.name == path[0].name })
	if i < 0 {
		i, s.children = len(s.children), append(s.children, &slot{key: path[0]})
		names := make([]string, len(s.children))
		for i, child := range s.children {
			names[i] = child.name
		}
		s.fields = jsonrow.NewFields(names, jsonrow.NoIndex)
		s.fields.Normalize()
	}
	return s.children[i].at(path[1:])
}

// fill gives s a value, which is empty if it is missing, and its children theirs.
func (s *slot) fill(json []byte, outline *jsonrow.Outline) {
	if len(json) == 0 {
		json = null
	}
	if s.json = json; len(s.children) == 0 {
		return
	}
	if json[0] == '{' {
		s.fields.PickOutlined(json, outline)
	}
	for i, child := range s.children {
		switch json[0] {
		case '{':
			child.fill(s.fields.Value(i), nil)
		case '[':
			child.fill(element(json, child.index), nil)
		default:
			child.fill(nil, nil)
		}
	}
}

// element returns the JSON at an index of an array, if it has one.
func element(array []byte, index int) []byte {
	for i, more := jsonrow.Next(array, 1); more && index >= 0; index-- {
		end := jsonrow.ValueEnd(array, i)
		if index == 0 {
			return array[i:end]
		}
		i, more = jsonrow.Next(array, end)
	}
	return nil
}
