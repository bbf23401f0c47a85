package shape

import "kayak/internal/jsonrow"

// widenRow makes the shape hold the row that starts at i, and returns the index
// of the next.
func (s *Shape) widenRow(data []byte, i int) int {
	if i = jsonrow.SkipSpace(data, i); data[i] == '{' {
		i = s.widenObject(s.Row, data, i, 0)
	} else {
		s.needExtra()
		i = jsonrow.ValueEnd(data, i)
	}
	return jsonrow.SkipSpace(data, i) + 1
}

// widen makes f hold the value that starts at i, and returns the index after it.
func (s *Shape) widen(f *Field, data []byte, i, depth int) (end int) {
	if f.Kind == JSON {
		return jsonrow.ValueEnd(data, i)
	}
	var kind Kind
	switch data[i] {
	case 'n':
		return i + len("null")
	case '{', '[':
		return s.widenNested(f, data, i, depth+1)
	case '"':
		kind = String
		end, _ = jsonrow.StringEnd(data, i)
	case 't', 'f':
		kind, end = Bool, jsonrow.ValueEnd(data, i)
	default:
		kind, _, _, end = Number(data, i)
	}
	if kind != f.Kind {
		s.join(f, kind)
	}
	return end
}

func (s *Shape) join(f *Field, kind Kind) {
	if kind = Join(f.Kind, kind); kind == f.Kind {
		return
	}
	s.changes++
	f.Kind, f.Fields, f.Element, f.keys = kind, nil, nil, nil
	if kind == List {
		f.Element = new(Field)
	}
}

func (s *Shape) widenNested(f *Field, data []byte, i, depth int) int {
	switch {
	case depth > MaxDepth:
		s.join(f, JSON)
	case data[i] == '{':
		s.join(f, Object)
	default:
		s.join(f, List)
	}
	switch f.Kind {
	case Object:
		return s.widenObject(f, data, i, depth)
	case JSON:
		return jsonrow.ValueEnd(data, i)
	}
	i, more := jsonrow.Next(data, i+1)
	for more {
		i, more = jsonrow.Next(data, s.widen(f.Element, data, i, depth))
	}
	return i
}

func (s *Shape) widenObject(f *Field, data []byte, start, depth int) int {
	if f.keys == nil {
		f.keys = f.Finder()
	}
	f.objects++
	at := &f.keys.Start
	for i := start + 1; ; {
		before := i
		if at, i = f.keys.Next(at, data, i); at == nil {
			return i
		}
		var member *Field
		if at.Index != jsonrow.NoIndex {
			member = f.Fields[at.Index]
		} else {
			member = s.addField(f, data, before)
		}
		if member == nil || member.seenIn == f.objects { // no room, or a repeated key
			if f != s.Row {
				s.join(f, JSON)
				return jsonrow.ValueEnd(data, start)
			}
			s.needExtra()
		}
		if member != nil {
			member.seenIn = f.objects
		}
		if member != nil && s.typed {
			i = s.widen(member, data, i, depth)
		} else {
			i = jsonrow.ValueEnd(data, i)
		}
	}
}

// addField gives f a field for the member that follows i, if the limits allow.
func (s *Shape) addField(f *Field, data []byte, i int) *Field {
	added := 1
	if f != s.Row && len(f.Fields) == 0 {
		added = 0 // it takes over the column that f had
	}
	if s.columns+added > MaxColumns || f != s.Row && len(f.Fields) == MaxFields {
		return nil
	}
	i, _ = jsonrow.Next(data, i)
	key, _ := jsonrow.Key(data, i)
	field := &Field{Key: string(jsonrow.AppendText(nil, key))}
	if len(field.Key) > MaxKeyBytes {
		return nil
	}
	f.keys.Add(field.Key, len(f.Fields))
	f.Fields = append(f.Fields, field)
	s.columns += added
	s.changes++
	return field
}

func (s *Shape) needExtra() {
	if !s.hasExtra {
		s.Row.Fields, s.hasExtra = append(s.Row.Fields, newExtra()), true
		s.changes++
	}
}
