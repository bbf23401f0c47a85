package plan

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"kayak/plan/preview"
)

// previewLines draws what the pipelines make of their first rows.
func (p *Plan) previewLines() (lines []string) {
	add := func(depth int, format string, args ...any) {
		lines = append(lines, strings.Repeat("  ", depth)+printable(shorten(fmt.Sprintf(format, args...), longestPreviewLine)))
	}
	for _, pl := range p.Previews {
		add(0, "Preview of %s: %s read, %d filtered out, %d rejected", pl.Address, counted(pl.Read, "row"), pl.Filtered, len(pl.Rejects))
		for _, note := range pl.Notes {
			add(1, "Note: %s", note)
		}
		for i, row := range pl.Rows {
			add(1, "%*d  %s", len(strconv.Itoa(len(pl.Rows))), i+1, row)
		}
		for _, r := range pl.Rejects {
			add(1, "rejected %s line %d: %s", r.Source, r.Line, r.Reason)
			add(2, "%s", r.Row)
		}
		for _, o := range pl.Outputs {
			if len(o.Columns)+len(o.Keys) > 0 {
				add(1, "%s", o.Address)
			}
			for _, c := range o.Columns {
				add(2, "column %s: %s", c.Name, c.Type)
			}
			for _, k := range o.Keys {
				add(2, "key %s: %s", k.Key, rowNumbers(k))
			}
		}
		lines = append(lines, "")
	}
	return lines
}

const longestPreviewLine = 2000

// rowNumbers lists a key's rows, with runs as ranges: "rows 1-3, 7".
func rowNumbers(k preview.Key) string {
	var runs []string
	for first := 0; first < len(k.Rows); {
		last := first
		for last+1 < len(k.Rows) && k.Rows[last+1] == k.Rows[last]+1 {
			last++
		}
		run := strconv.Itoa(k.Rows[first])
		if last > first {
			run = fmt.Sprintf("%d-%d", k.Rows[first], k.Rows[last])
		}
		runs, first = append(runs, run), last+1
	}
	return english.PluralWord(len(k.Rows), "row", "") + " " + strings.Join(runs, ", ")
}
