package decode

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"kayak/internal/column"
	"kayak/internal/testkit"
	"kayak/schema"
)

func headless(s *schema.Decoding) { s.HasHeader = false }

func delimited(by string) option { return func(s *schema.Decoding) { s.Delimiter = by } }

func skipping(n int) option { return func(s *schema.Decoding) { s.SkipRows = n } }

// named takes names and types in turn.
func named(pairs ...string) option {
	return func(s *schema.Decoding) {
		for i := 0; i < len(pairs); i += 2 {
			kind, err := column.ParseType(pairs[i+1])
			if err != nil {
				panic(err)
			}
			s.Columns = append(s.Columns, column.Column{Name: pairs[i], Type: kind})
		}
	}
}

func TestASheetGivesTheCleanRowsOrNamesTheSetting(t *testing.T) {
	s, clean := settings("csv"), list(`{"zip":"01234","city":"Köln"}`, `{"zip":"2","city":""}`)
	const titled = "Sales,\n,\nzip,city\n01234,Köln\n2,\n"
	check(t, []example{
		{name: "clean", settings: s, content: "zip,city\n01234,Köln\n2,", rows: clean},
		{name: "BOM, CRLF and empty rows", settings: s, content: "\ufeff,\r\nzip,city\r\n\r\n01234,Köln\r\n,\r\n2,\"\"\r\n", rows: clean},
		{name: "empty columns at the end", settings: s, content: "zip,city,,\n01234,Köln,,\n2,,,\n", rows: clean},
		{name: "UTF-16 with tabs", settings: settings("csv", delimited("\t")), content: utf16("\ufeffzip\tcity\r\n01234\tKöln\r\n2\t\r\n"), rows: clean},
		{name: "a sep= line", settings: s, content: "sep=;\nzip;city\n01234;Köln\n2;\n", rows: clean},
		{name: "a space except before quotes", settings: s, content: "zip, city\n01234,\"Köln\"\n2,\"\"\n", rows: clean},
		{name: "a space after each comma", settings: s, content: "zip, city\n01234, \"Köln\"\n2, \n", rows: clean},
		{name: "CR alone", settings: s, content: "zip,city\r01234,\"a\nb\"\r", rows: list(`{"zip":"01234","city":"a\nb"}`)},
		{name: "skip_rows", settings: settings("csv", skipping(2)), content: titled, rows: clean},
		{name: "no header", settings: settings("csv", headless, named("zip", "string", "city", "string")), content: "01234,Köln\n2,\n", rows: clean},
		{name: "only a header", settings: s, content: "zip,city\n"},
		{name: "semicolons", settings: s, content: "zip;city\n01234;Köln\n", err: `delimiter = ";"`},
		{name: "a heading over groups", settings: s, content: "Place,,Sales\nzip,city,sum\n1,Köln,2\n", err: "skip_rows = 1"},
		{
			name: "a space after most delimiters", settings: s, content: "n, name, city\n1, a, b\n2,\"c, d\", e\n3, \"f\"\"\",g\n4, h, i\n",
			rows: []string{
				`{"n":"1","name":"a","city":"b"}`, `{"n":"2","name":"c, d","city":"e"}`, `{"n":"3","name":"f\"","city":"g"}`, `{"n":"4","name":"h","city":"i"}`,
			},
		},
		{name: "a title", settings: s, content: titled, err: "skip_rows = 2"},
		{name: "too many rows skipped", settings: settings("csv", skipping(9)), content: titled, err: "skip_rows"},
		{name: "a repeated name", settings: s, content: "a,a\n1,2\n", err: `"a" is repeated`},
		{name: "a header in another encoding", settings: s, content: "stra\xdfe,b\n1,2\n", err: "set encoding"},
		{name: "a declared column is missing", settings: settings("csv", named("id", "int64")), content: "a,b\n1,2\n", err: `lacks "id"`},
		{name: "a workbook", settings: s, content: "PK\x03\x04", err: "save the sheet as CSV"},
	})
}

func TestABadRecordCostsOneRow(t *testing.T) {
	s, good := settings("csv"), list(`{"a":"1","b":"2"}`, `{"a":"5\"","b":"6"}`)
	around := func(bad string) string { return "a,b\n1,2\n" + bad + "\n5\",6\n" }
	check(t, []example{
		{name: "too few cells", settings: s, content: around("3"), rows: good, rejects: list("1 cells for 2")},
		{name: "too many cells", settings: s, content: around("3,4,5"), rows: good, rejects: list("3 cells for 2")},
		{name: "text after a quote", settings: s, content: around(`"3"x,4`), rows: good, rejects: list("quoted cell")},
		{name: "not UTF-8", settings: s, content: around("\xe9,4"), rows: good, rejects: list("set encoding")},
		{name: "a quote never closed", settings: s, content: "a,b\n\"3,4\n1,2\n", rows: good[:1], rejects: list("quoted cell")},
		{
			name: "types", settings: settings("csv", named("n", "int64", "j", "json", "d", "date")), content: "n,j,d,s\n007,\"[1, 2]\",2026-12-01,007\nx,,,\n,,,z\n",
			rows: list(`{"n":7,"j":[1,2],"d":"2026-12-01","s":"007"}`, `{"n":null,"j":null,"d":null,"s":"z"}`), rejects: list(`column "n" is int64`),
		},
	})
}

func TestAnOpenQuoteDoesNotPassForALastLine(t *testing.T) {
	var r result
	r.read(t, settings("csv"), "a,b\n1,2\n\"3,4\n5,6\n", Paused)
	example{rows: list(`{"a":"1","b":"2"}`), err: "line 3: a quote is not closed"}.compare(t, r)
}

func TestWhatTheStandardLibraryWritesIsReadBack(t *testing.T) {
	cell := rapid.StringOf(rapid.SampledFrom([]rune("a,;\"\r\n é\\")))
	rapid.Check(t, func(rt *rapid.T) {
		var sheet bytes.Buffer
		var want, got []map[string]string
		records := [][]string{{"n", "a", "b"}}
		for _, cells := range rapid.SliceOf(rapid.SliceOfN(cell, 2, 2)).Draw(rt, "cells") {
			records = append(records, []string{"1", cells[0], cells[1]})
			want = append(want, map[string]string{"n": "1", "a": cells[0], "b": cells[1]})
		}
		testkit.Must(t, csv.NewWriter(&sheet).WriteAll(records))
		var r result
		r.read(t, settings("csv"), sheet.String()[:rapid.IntRange(0, sheet.Len()).Draw(rt, "restart")], Open)
		r.read(t, settings("csv"), sheet.String(), Final)
		for line := range strings.Lines(r.rows) {
			got = append(got, nil)
			testkit.Must(t, json.Unmarshal([]byte(line), &got[len(got)-1]))
		}
		if diff := cmp.Diff(want, got); diff != "" || r.err != nil {
			rt.Fatal(r.err, diff)
		}
	})
}

// The cut looks only at the last lines if it can, which must not change what a
// stray quote further up does.
func TestRecordsAreCutWhereReadingThemInTurnEndsOne(t *testing.T) {
	pieces := []string{`"`, `"`, `""`, ",", ", ", "\n", "\n", "\r\n", "a", "long enough for a word"}
	r := rand.New(rand.NewPCG(1, 2))
	for n := range 200_000 {
		var data []byte
		for range r.IntN(24) {
			data = append(data, pieces[r.IntN(len(pieces))]...)
		}
		d, seen := delimiter([]string{",", ", "}[n%2]), r.IntN(len(data)+1)
		cut := d.wholeRecords(data[:seen], false)
		for at := 0; at < cut; {
			_, inAll, errInAll := d.record(nil, data[at:], true)
			_, inCut, errInCut := d.record(nil, data[at:cut], true)
			if at += inAll; inAll != inCut || (errInAll == nil) != (errInCut == nil) {
				t.Fatalf("%q, seen up to %d, is cut at %d", data, seen, cut)
			}
		}
	}
}
