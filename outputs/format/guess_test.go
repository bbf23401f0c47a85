package format_test

import (
	"bytes"
	"strings"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
	"kayak/outputs/format"
)

// rewindable is a destination that can start over, as a file can.
type rewindable struct {
	bytes.Buffer
	rewinds int
}

func (r *rewindable) Rewind() error {
	r.Reset()
	r.rewinds++
	return nil
}

// Columns are guessed from the two ends of a part, so these rows hide between them.
func TestAWrongGuessOfColumnsLeavesNoTrace(t *testing.T) {
	usual := func(mebibytes int) string {
		return strings.Repeat(`{"id":1,"pad":"`+strings.Repeat("x", 4080)+`"}`+"\n", mebibytes<<8)
	}
	gzipped, plainParquet := asCSV, asParquet
	gzipped.Compression, plainParquet.Compression = "gzip", "none"
	for _, c := range []struct {
		name        string
		enc         state.Encoding
		before      int // MiB of usual rows
		odd         string
		wantRewinds int
	}{
		{"a new key", asCSV, 2, `{"late":1}`, 1},
		{"a repeated key", gzipped, 2, `{"id":1,"id":2}`, 1},
		{"no object", asCSV, 2, `[]`, 1},
		{"keys out of order", asCSV, 2, `{"pad":"","id":2}`, 0},
		{"a new key past what memory holds", asCSV, 36, `{"late":1}`, 1},
		{"nothing new past what memory holds", asCSV, 36, `{}`, 0},
		{"a wider type", asParquet, 8, `{"id":0.5}`, 1},
		{"a new key in Parquet", plainParquet, 8, `{"late":{"a":[1]}}`, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := usual(c.before) + ndjson(c.odd) + usual(2)
			_, columns := encodeAfter(t, c.enc, usual(1)+ndjson(c.odd), nil)
			want, _ := encodeAfter(t, c.enc, rows, columns)

			streamed, inferred := encodeAfter(t, c.enc, rows, nil)
			sameText(t, string(columns), string(inferred))
			var file rewindable
			_, err := format.Encode(t.Context(), &file, c.enc, section(rows), nil)
			testkit.Must(t, err)
			if streamed != want || file.String() != want || file.rewinds != c.wantRewinds {
				t.Errorf("got %d bytes streamed and %d after %d rewinds; want %d", len(streamed), file.Len(), file.rewinds, len(want))
			}
		})
	}
}
