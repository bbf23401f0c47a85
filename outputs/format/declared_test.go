package format_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"kayak/internal/state"
	"kayak/outputs/format"
)

var (
	everyType = []string{
		"s string", "b bool", "i int32", "l int64", "f double", "ts timestamp", "day date", "j json",
		"d4 decimal(4,2)", "d12 decimal(12,2)", "d38 decimal(38,10)",
	}
	typedRows = ndjson(
		`{"d38":"-1234567890123456789012345678.0123456789","d12":19.9,"d4":-0.05,"j":{"a":[1]},"day":"1969-12-31",`+
			`"ts":"2026-12-01T15:00:00.123456+01:00","f":0.1,"l":"9223372036854775807","i":-2e3,"b":true,"s":"a\"b","other":1}`,
		`{"s":1.50,"b":"false","i":"","l":0,"l":7,"ts":1796133600000,"j":"x","f":null}`,
		`{}`,
	)
)

func TestDeclaredColumnsInCSV(t *testing.T) {
	enc := declare(t, asCSV, everyType...)
	header := crlf("s,b,i,l,f,ts,day,j,d4,d12,d38")
	sameText(t, header, encode(t, enc, ""))
	sameText(t, header+crlf(
		`"a""b",true,-2000,9223372036854775807,0.1,2026-12-01T14:00:00.123456Z,1969-12-31,"{""a"":[1]}",-0.05,19.90,-1234567890123456789012345678.0123456789`,
		`1.50,false,,7,,2026-12-01T14:00:00Z,,"""x""",,,`,
		`,,,,,,,,,,`,
	), encode(t, enc, typedRows))
}

func TestDeclaredColumnsInParquet(t *testing.T) {
	enc := declare(t, asParquet, everyType...)
	sameText(t, strings.Join([]string{
		"VARCHAR,BOOLEAN,INTEGER,BIGINT,DOUBLE,TIMESTAMP WITH TIME ZONE,DATE,JSON,DECIMAL(4,2),DECIMAL(12,2),DECIMAL(38,10)",
		`a"b|true|-2000|9223372036854775807|0.1|2026-12-01 14:00:00.123456+00|1969-12-31|{"a":[1]}|-0.05|19.90|-1234567890123456789012345678.0123456789`,
		`1.50|false|NULL|7|NULL|2026-12-01 14:00:00+00|NULL|"x"|NULL|NULL|NULL`,
		"NULL" + strings.Repeat("|NULL", 10),
	}, "\n"), duckdb(t, fmt.Sprintf("select string_agg(column_type) from (describe from '%s'); from '%s'", encodeFile(t, enc, ""), encodeFile(t, enc, typedRows))))
}

func TestScreenRejectsOnlyTheRowThatDoesNotFit(t *testing.T) {
	for _, enc := range []state.Encoding{asCSV, asParquet} {
		screen := format.Screen(declare(t, enc, "name string", "id int64"))
		reasons := make([]error, 1000)
		var group sync.WaitGroup
		for i := range reasons {
			row := fmt.Sprintf(`{"id":%d,"other":[{}]}`, i)
			if i == 500 {
				row = `{"id":"secret"}`
			}
			group.Go(func() { reasons[i] = screen([]byte(row)) })
		}
		group.Wait()
		for i, reason := range reasons {
			if i != 500 && reason != nil {
				t.Errorf("row %d: %v", i, reason)
			}
		}
		sameText(t, `column "id" is declared int64: the value is not a number`, fmt.Sprint(reasons[500]))
		if screen([]byte(" 12")) == nil {
			t.Error("a row that is not an object passed")
		}
	}
}

func TestEveryRowFitsWithoutDeclaredColumns(t *testing.T) {
	for _, enc := range everyEncoding() {
		if format.Screen(enc) != nil {
			t.Errorf("%s screens rows", nameOf(enc))
		}
	}
}
