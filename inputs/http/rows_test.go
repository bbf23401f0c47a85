package http

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"kayak/internal/batch"
)

// split splits body in place, and fails if a copy gives another result.
func split(t rapid.TB, body string) (string, error) {
	memory := &loan{budget: new(budget)}
	var copied batch.Batch
	copyErr := splitRows(&copied, []byte(body+"\n"), memory)
	data := []byte(body + "\n")
	inPlace := batch.Batch{Data: data[:0]}
	err := splitRows(&inPlace, data, memory)
	if fmt.Sprint(err) != fmt.Sprint(copyErr) || !bytes.Equal(inPlace.Data, copied.Data) {
		t.Fatalf("%q gives %q, %v in place, but %q, %v as a copy", body, inPlace.Data, err, copied.Data, copyErr)
	}
	if n := bytes.Count(copied.Data, []byte("\n")); n != len(copied.Rows) {
		t.Fatalf("%q gives %d lines but %d rows", body, n, len(copied.Rows))
	}
	return string(copied.Data), err
}

func TestRowsOnOneLineKeepTheirBytes(t *testing.T) {
	for body, want := range map[string]string{
		" { \"a\" : 1.0 }\t\r\n\"\\/\"": " { \"a\" : 1.0 }\t\n\"\\/\"\n",
		`[ {"a": 1E2} ,[ 1 ],null ]`:    "{\"a\": 1E2}\n[ 1 ]\nnull\n",
		"{}\n[1, 2]\n{\"a\":\n[ ]}":     "{}\n[1, 2]\n{\"a\":[]}\n",
	} {
		if got, err := split(t, body); got != want || err != nil {
			t.Errorf("%q gives %q, %v, want %q", body, got, err, want)
		}
	}
}

func TestBadRowIsNamed(t *testing.T) {
	for body, want := range map[string]string{
		"{}\n{\"a\":1\n{}\n":         "row 2, on line 2: invalid JSON: a string, an array or an object is not closed",
		"{\n}\n{\"a\":\"b\nc\"}":     "row 2, on line 3: invalid JSON: a string",
		"{\"a\":\n1\n2}":             "row 1, on line 1: invalid JSON: expected a comma",
		"{\"a\":\ntr ue}":            "row 1, on line 1: invalid JSON: expected a value",
		"1\n\"\xff\"":                "row 2, on line 2: invalid JSON at byte 2: the text is not UTF-8",
		"{}{}":                       "row 1, on line 1: more follows the value",
		"[1,\n2,\n{\"a\"}]":          "row 3, on line 3: invalid JSON at byte 5: expected a colon",
		"[1,]":                       "row 2, on line 1: invalid JSON at byte 1: expected a value",
		"[1 2]":                      "row 1, on line 1: expected a comma",
		"[1,2":                       "row 2, on line 1: the body ends inside the array",
		"[1,":                        "row 2, on line 1: the body ends inside the array",
		"[1]\n[2]":                   "row 2, on line 2: more follows the array",
		strings.Repeat("[", 100_000): "nested deeper",
		strings.Repeat("[\n", 5000) + strings.Repeat("]", 5000): "nested deeper",
	} {
		_, err := split(t, body)
		if r, ok := errors.AsType[*refusal](err); !ok || r.status != 400 || !strings.Contains(r.Reason, want) {
			t.Errorf("%.40q gives %v, want %s", body, err, want)
		}
	}
}

// spaced draws a JSON value, with white space of all kinds between its tokens.
func spaced(t *rapid.T, depth int) string {
	space := func() string { return rapid.SampledFrom([]string{"", "", " ", "\n", "\r\n\t"}).Draw(t, "space") }
	kind := rapid.IntRange(0, min(depth, 2)).Draw(t, "kind")
	if kind == 0 {
		return rapid.SampledFrom([]string{`0`, `-1.50e+07`, `true`, `null`, `""`, `"a b"`, `"\\"`, `"\"]},"`, `"é\n"`}).Draw(t, "scalar")
	}
	items := make([]string, rapid.IntRange(0, 3).Draw(t, "items"))
	for i := range items {
		if items[i] = space() + spaced(t, depth-1) + space(); kind == 2 {
			items[i] = space() + `"k "` + space() + ":" + items[i]
		}
	}
	return "[{"[kind-1:kind] + strings.Join(items, ",") + space() + "]}"[kind-1:kind]
}

// wantAsEncodingJSON checks the rows of an array against the standard library's.
func wantAsEncodingJSON(t rapid.TB, body string) {
	got, err := split(t, body)
	var elements []json.RawMessage
	if good := json.Unmarshal([]byte(body), &elements) == nil && utf8.ValidString(body); good != (err == nil) {
		t.Fatalf("%q gives the error %v", body, err)
	}
	var want bytes.Buffer
	for _, e := range elements {
		if bytes.Contains(e, []byte("\n")) {
			_ = json.Compact(&want, e)
		} else {
			want.Write(e)
		}
		want.WriteByte('\n')
	}
	if err == nil && got != want.String() {
		t.Fatalf("%q gives %q, want %q", body, got, &want)
	}
}

func TestArraysSplitAsTheStandardLibraryReadsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rest := spaced(t, 3) + ",\n" + spaced(t, 3) + "]"
		wantAsEncodingJSON(t, "["+rest)
		for range 20 {
			at := rapid.IntRange(0, len(rest)-1).Draw(t, "at")
			put := rapid.SampledFrom([]string{"", " ", "\n", `"`, `\`, ",", "]", "{", "1"}).Draw(t, "put")
			wantAsEncodingJSON(t, "["+rest[:at]+put+rest[at+rapid.IntRange(0, 1).Draw(t, "cut"):])
		}
	})
}

func FuzzSplitRows(f *testing.F) {
	f.Add("{\"a\":\n[1, \"\\\"\"]},\n2]")
	f.Add("{\n}\n1\r\n")
	f.Fuzz(func(t *testing.T, body string) {
		if strings.Count(body, "[")+strings.Count(body, "{") > 900 {
			t.Skip("the standard library has another limit on nesting")
		}
		wantAsEncodingJSON(t, "["+body)
		rows, _ := split(t, body)
		for row := range strings.Lines(rows) {
			if !json.Valid([]byte(row)) {
				t.Fatalf("%q gives the row %q", body, row)
			}
		}
	})
}
