package edit_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"kayak/internal/rowexpr/edit"
	"kayak/internal/testkit"
)

func paths(t *testing.T, texts string) (all []edit.Path) {
	for text := range strings.FieldsSeq(texts) {
		p, err := edit.ParsePath(text)
		testkit.Must(t, err)
		all = append(all, p)
	}
	return all
}

// apply does an edit such as "drop a.b c". The values that set gives are 10, 11 and so on.
func apply(t *testing.T, command, row string) string {
	verb, rest, _ := strings.Cut(command, " ")
	var out []byte
	var err error
	switch verb {
	case "drop":
		out, err = edit.Drop(paths(t, rest)).Append(nil, []byte(row))
	case "keep":
		out, err = edit.Keep(paths(t, rest)).Append(nil, []byte(row))
	case "set":
		out, err = edit.Set(paths(t, rest)).Append(nil, []byte(row), [][]byte{[]byte("10"), []byte("11"), []byte("12")})
	case "merge":
		out, err = edit.Merge(nil, []byte(row), []byte(rest))
	}
	if err != nil {
		return err.Error()
	}
	return string(out)
}

func TestEditsLeaveTheRestAsItIs(t *testing.T) {
	for _, c := range [][3]string{
		{`drop a`, `{"a": 1, "b": 1.10, "c" : "\u00e9"}`, `{"b": 1.10, "c" : "\u00e9"}`},
		{`drop a`, `{"a":1,"b":2,"\u0061":3,"a":{"a":4}}`, `{"b":2}`},
		{`drop é`, "{\"e\u0301\":1,\"\\u00E9\":2}", `{}`},
		{`drop u.e`, `{"u":{"e":1,"n":2},"u":{"e":3},"u.e":4,"e":5}`, `{"u":{"n":2},"u":{},"e":5}`},
		{`drop u.e`, `{"u":[{"e":1}, [{"e":2,"n":3}], 4]}`, `{"u":[{}, [{"n":3}], 4]}`},
		{`drop u.e`, `{"u":"text"}`, `{"u":"text"}`},
		{`drop l.a.b/c`, `{"l":{"a.b/c":1,"a":2}}`, `{"l":{"a":2}}`},
		{`drop u\.e u.n`, `{"u":{"e":1,"n":2},"u.e":3}`, `{"u":{}}`},
		{`drop u u.e`, `{"u":{"e":1},"u.e":2}`, `{}`},
		{`drop u`, `{"u":1,"u.e":2,"user":3}`, `{"u.e":2,"user":3}`},
		{`drop a`, `[{"a":1,"b":2}]`, `[{"b":2}]`},
		{`drop a`, `5`, `5`},
		{`keep b u.n`, `{"a":1, "u":{"e":1, "n":2}, "b":1e3}`, `{"u":{"n":2}, "b":1e3}`},
		{`keep u.n`, `{"u":"bob@example.com"}`, `{}`},
		{`keep u.n`, `{"u":["bob@example.com",{"n":1,"e":2}]}`, `{"u":[null,{"n":1}]}`},
		{`keep u u.n`, `{"u":{"e":1},"u.n":2}`, `{"u":{"e":1},"u.n":2}`},
		{`keep a`, `[1]`, `the row is not an object`},
		{`set z a`, `{"a": 1, "b": 1.10}`, `{"a": 11, "b": 1.10,"z":10}`},
		{`set a`, `{"a":1,"\u0061":2}`, `{"a":10,"\u0061":10}`},
		{`set u.a.b u.c`, `{ }`, `{"u":{"a":{"b":10},"c":11}}`},
		{`set u.e`, `{"u":null}`, `{"u":{"e":10}}`},
		{`set u.e`, `{"u":{"e":1},"u":{"n":2}}`, `{"u":{"e":10},"u":{"n":2,"e":10}}`},
		{`set u.e`, `{"u.e":1}`, `{"u.e":10}`},
		{`set u\.e`, `{"u":{}}`, `{"u":{},"u.e":10}`},
		{`set u.e`, `{"u":"bob"}`, `the field u is not an object, so nothing can be set in it`},
		{`set a`, `null`, `the row is not an object`},
		{`merge {"a":1.0,"c.d":2}`, `{"\u0061":0,"b": 1.10,"a":0}`, `{"b": 1.10,"a":1.0,"c.d":2}`},
		{`merge { }`, `{"a":0}`, `{"a":0}`},
	} {
		if got := apply(t, c[0], c[1]); got != c[2] {
			t.Errorf("%s on %s gives %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func randomObject(r *rand.Rand, depth int) string {
	space := func() string { return strings.Repeat(" ", r.IntN(4)/3) }
	members := make([]string, r.IntN(5))
	for i := range members {
		value := []string{`1.0`, `"}\",{"`, `null`}[r.IntN(3)]
		if depth > 0 && r.IntN(2) == 0 {
			value = randomObject(r, depth-1)
		}
		key := []string{`a`, `\u0061`, `b`, `c`, `a_key_of_more_than_sixteen_bytes`}[r.IntN(5)]
		members[i] = fmt.Sprintf(`%s"%s"%s:%s%s%s`, space(), key, space(), space(), value, space())
	}
	return "{" + strings.Join(members, ",") + space() + "}"
}

func TestEditsAgreeWithThoseOfADecodedRow(t *testing.T) {
	type object = map[string]any
	decode := func(text string) (row object) {
		if err := json.Unmarshal([]byte(text), &row); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return row
	}
	r := rand.New(rand.NewPCG(1, 2))
	drop, set := edit.Drop(paths(t, "a.b c")), edit.Set(paths(t, "a.b c"))
	for range 5000 {
		row := randomObject(r, 3)
		want := decode(row)
		inner, _ := want["a"].(object)
		delete(inner, "b")
		delete(want, "c")
		got, err := drop.Append(nil, []byte(row))
		if err != nil || !reflect.DeepEqual(decode(string(got)), want) {
			t.Fatalf("drop on %s gives %s (%v)", row, got, err)
		}

		if got, err = set.Append(nil, []byte(row), [][]byte{[]byte("true"), []byte("false")}); err != nil {
			continue // a is no object
		}
		if inner == nil {
			inner = object{}
		}
		inner["b"], want["a"], want["c"] = true, inner, false
		if !reflect.DeepEqual(decode(string(got)), want) {
			t.Fatalf("set on %s gives %s", row, got)
		}
	}
}
