package format_test

import (
	"encoding/json"
	"strings"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit/awkward"
	"kayak/outputs/format/shape"
)

func crlf(lines ...string) string { return strings.Join(lines, "\r\n") + "\r\n" }

func TestCSVCells(t *testing.T) {
	for value, want := range map[string]string{
		`null`:                      ``,
		`""`:                        `""`,
		`"plain é"`:                 `plain é`,
		`"a,b"`:                     `"a,b"`,
		`"long enough, with comma"`: `"long enough, with comma"`,
		`"say \"hi\""`:              `"say ""hi"""`,
		`"a\r\nb"`:                  "\"a\r\nb\"",
		`"\u00e9\\\/"`:              `é\/`,
		`"half \ud83d pair"`:        `half \ud83d pair`,
		`-1.50E+400`:                `-1.50E+400`,
		`false`:                     `false`,
		`[1]`:                       `[1]`,
		`{"a": [1, "\""]}`:          `"{""a"": [1, ""\""""]}"`,
		`"=1+1"`:                    `"'=1+1"`,
		`"\u003d1+1"`:               `"'=1+1"`,
		`"+cmd|\"x\""`:              `"'+cmd|""x"""`,
		`"-2+3"`:                    `"'-2+3"`,
		`"@SUM(A1)"`:                `"'@SUM(A1)"`,
		`"\t=1"`:                    "\"'\t=1\"",
		`"\r=1"`:                    "\"'\r=1\"",
		`"-5"`:                      `-5`,
		`"+1.5e3"`:                  `+1.5e3`,
		`"-"`:                       `-`,
		`"\n=1"`:                    "\"'\n=1\"",
		`" "`:                       `" "`,
		`"a=b"`:                     `a=b`,
	} {
		sameText(t, crlf("id,v", "1,"+want), encode(t, asCSV, ndjson(`{"id":1,"v":`+value+`}`)))
	}
}

func TestCSVSettings(t *testing.T) {
	rows := ndjson(`{"=a":"-x","b":1.5,"c":"x;y→z"}`)
	for want, change := range map[string]func(*state.Encoding){
		crlf(`"'=a",b,c`, `"'-x",1.5,x;y→z`):   func(*state.Encoding) {},
		crlf(`=a,b,c`, `-x,1.5,x;y→z`):         func(e *state.Encoding) { e.EscapeFormulas = false },
		crlf(`"'-x",1.5,x;y→z`):                func(e *state.Encoding) { e.HasHeader = false },
		crlf(`"'=a";b;c`, `"'-x";1.5;"x;y→z"`): func(e *state.Encoding) { e.Delimiter = ";" },
		crlf(`"'=a"→b→c`, `"'-x"→1.5→"x;y→z"`): func(e *state.Encoding) { e.Delimiter = "→" },
		crlf(`"'=a".b.c`, `"'-x"."1.5".x;y→z`): func(e *state.Encoding) { e.Delimiter = "." },
	} {
		enc := asCSV
		change(&enc)
		sameText(t, want, encode(t, enc, rows))
	}
}

func TestCSVGivesEveryMemberAPlace(t *testing.T) {
	longKey := strings.Repeat("k", shape.MaxKeyBytes+1)
	for _, c := range []struct{ name, rows, want string }{
		{"no rows", "", ""},
		{"no members", ndjson(`{}`), crlf("_extra", `""`)},
		{"a lone null", ndjson(`{"a":null}`, `{"a":1}`), crlf("a", `""`, "1")},
		{"no values", ndjson(`{"a":1,"b":2}`, `{}`), crlf("a,b", "1,2", ",")},
		{"late and reordered", ndjson(`{"a":1}`, ` { "b" : 2 , "a" : 3 } `), crlf("a,b", "1,", "3,2")},
		{"not objects", ndjson(`{"a":1}`, `"x"`, `null`, ` [1]`), crlf("a,_extra", "1,", `,"""x"""`, ",null", ",[1]")},
		{"repeated key", ndjson(`{"a":1, "a":2,"a":3}`), crlf("a,_extra", `3,"{""a"":1,""a"":2}"`)},
		{"long key", ndjson(`{"` + longKey + `":1}`), crlf("_extra", `"{""`+longKey+`"":1}"`)},
		{"case", ndjson(`{"id":1,"ID":2,"id_1":3,"Id":4}`), crlf("id,ID_1,id_1_1,Id_2", "1,2,3,4")},
		{"empty and escaped keys", ndjson(`{"":1,"a\n\"":2}`), crlf("_empty,\"a\n\"\"\"", "1,2")},
		{"own _extra first", ndjson(`{"_extra":1}`, `2`), crlf("_extra,_extra_1", "1,", ",2")},
		{"own _extra later", ndjson(`2`, `{"_extra":1}`), crlf("_extra,_extra_1", "2,", ",1")},
	} {
		t.Run(c.name, func(t *testing.T) { sameText(t, c.want, encode(t, asCSV, c.rows)) })
	}
}

func TestCSVKeepsMembersPastTheColumnLimit(t *testing.T) {
	lines := strings.Split(encode(t, asCSV, ndjson(members("k", shape.MaxColumns+2))), "\r\n")
	if !strings.HasSuffix(lines[0], ",k4095,_extra") || !strings.HasSuffix(lines[1], `,4095,"{""k4096"":4096,""k4097"":4097}"`) {
		t.Errorf("the lines end in %q and %q", lines[0][len(lines[0])-40:], lines[1][len(lines[1])-40:])
	}
}

func TestColumnsStayPutWhenRowShapesAlternate(t *testing.T) {
	const times = 10_000
	first := strings.Repeat(ndjson(`{"id":1,"kind":"click","x":5}`, `{"amount":2.5,"kind":"sale","id":2}`, `{"x":6,"id":3,"kind":"click"}`), times)
	second := ndjson(`{"amount":1,"id":4}`)

	out, inferred := encodeAfter(t, asCSV, first, nil)
	sameText(t, crlf("id,kind,x,amount")+strings.Repeat(crlf("1,click,5,", "2,sale,,2.5", "3,click,6,"), times), out)
	out, _ = encodeAfter(t, asCSV, second, inferred)
	sameText(t, crlf("id,kind,x,amount", "4,,,1"), out)

	var before json.RawMessage
	for _, rows := range []string{first, second} {
		out, inferred = encodeAfter(t, asParquet, rows, before)
		f := openParquet(t, out)
		sameText(t, "{id:INT64 kind:STRING x:INT64 amount:DOUBLE}", f.root.String())
		awkward.SameRows(t, awkward.DecodeLines(t, rows), f.rows())
		if before != nil {
			sameText(t, string(before), string(inferred))
		}
		before = inferred
	}
}
