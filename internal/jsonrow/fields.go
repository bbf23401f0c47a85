package jsonrow

import "slices"

// Fields picks the values of given keys out of checked rows, one row at a
// time. It is not safe for concurrent use.
type Fields struct {
	// Found holds the indexes of the keys that the row has.
	Found []int

	keys   Keys
	data   []byte
	spans  []span // by index
	restAt int
	rest   []byte

	// In any row of this layout, the found members lie at these places.
	layout uint64
	places []place // by index
}

// A place is which of a row's members has a key, and how far after the end
// of the one before it that member's colon ends.
type place struct{ member, gap int }

// A span locates a member. An end of 0 means that there is none.
type span struct{ before, value, end int }

// NewFields returns a picker of these keys. restAt is NoIndex, or else the
// index whose key is ignored and whose value is the rest of the row: an object
// of the members that are not picked, or a whole row that is not an object.
func NewFields(keys []string, restAt int) *Fields {
	f := &Fields{spans: make([]span, len(keys)), places: make([]place, len(keys)), restAt: restAt}
	for i, key := range keys {
		if i != restAt {
			f.keys.Add(key, i)
		}
	}
	return f
}

// Normalize has keys found by their text in Unicode's normal form C.
func (f *Fields) Normalize() { f.keys.Normal = true }

// Pick reads the row that starts at i, and returns the index after its value.
// Of members with the same key, it picks the last.
func (f *Fields) Pick(data []byte, i int) int { return f.pick(data, i, nil) }

// PickOutlined is Pick for a row that starts data, and whose outline may be known.
func (f *Fields) PickOutlined(data []byte, outline *Outline) {
	if outline == nil {
		f.pick(data, 0, nil)
		return
	}
	ends := outline.ends[:outline.count]
	if outline.layout == 0 || outline.layout != f.layout {
		f.pick(data, 0, ends)
		if f.restAt == NoIndex && !slices.ContainsFunc(f.Found, func(n int) bool { return f.places[n].member >= len(ends) }) {
			f.layout = outline.layout
		}
		return
	}
	f.data = data
	for _, n := range f.Found {
		at, before := f.places[n], len("{")
		if at.member > 0 {
			before = int(ends[at.member-1])
		}
		f.spans[n] = span{before, skipSpace(data, before+at.gap), int(ends[at.member])}
	}
}

func (f *Fields) pick(data []byte, i int, ends []int32) int {
	for _, n := range f.Found {
		f.spans[n].end = 0
	}
	f.data, f.Found, f.rest, f.layout = data, f.Found[:0], f.rest[:0], 0

	if i = skipSpace(data, i); data[i] != '{' {
		end := ValueEnd(data, i)
		if f.restAt != NoIndex {
			f.Found, f.rest = append(f.Found, f.restAt), append(f.rest, data[i:end]...)
		}
		return end
	}
	at := &f.keys.Start
	i++
	for count := 0; ; count++ {
		member := span{before: i}
		if at, i = f.keys.Next(at, data, i); at == nil {
			break
		}
		if member.value = i; len(ends) > 0 {
			member.end, ends = int(ends[0]), ends[1:]
		} else {
			member.end = ValueEnd(data, i)
		}
		i = member.end
		if at.Index == NoIndex {
			f.leave(member)
			continue
		}
		if earlier := f.spans[at.Index]; earlier.end != 0 {
			f.leave(earlier)
		} else {
			f.Found = append(f.Found, at.Index)
		}
		f.spans[at.Index], f.places[at.Index] = member, place{count, colonEnd(data, member.value) - member.before}
	}
	if len(f.rest) > 0 {
		f.rest[0] = '{' // in place of the first comma
		f.Found, f.rest = append(f.Found, f.restAt), append(f.rest, '}')
	}
	return i
}

// colonEnd returns the index after the colon that comes before a value.
func colonEnd(data []byte, value int) int {
	for data[value-1] != ':' {
		value--
	}
	return value
}

func (f *Fields) leave(member span) {
	if f.restAt != NoIndex {
		start, _ := Next(f.data, member.before)
		f.rest = append(append(f.rest, ','), f.data[start:member.end]...)
	}
}

// Value returns the JSON of the key with this index. It is empty if the row
// lacks the key, and good until the next Pick.
func (f *Fields) Value(index int) []byte {
	if s := f.spans[index]; s.end != 0 {
		return f.data[s.value:s.end]
	}
	if index == f.restAt {
		return f.rest
	}
	return nil
}
