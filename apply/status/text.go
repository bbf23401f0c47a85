package status

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Text returns the report as a table, and then what needs attention.
func (r Report) Text() string {
	var out strings.Builder
	if r.Running {
		fmt.Fprintf(&out, "kayak apply is running (process %d).\n", r.PID)
	} else {
		out.WriteString("kayak apply is not running.\n")
	}
	switch {
	case r.Reload == nil:
	case r.Reload.Applied:
		fmt.Fprintf(&out, "Last reload: applied at %s.\n", r.Reload.Time.Format(time.RFC3339))
	default:
		fmt.Fprintf(&out, "Last reload: refused at %s.\n\n%s\n", r.Reload.Time.Format(time.RFC3339), r.Reload.Error)
	}
	if len(r.Pipelines) == 0 {
		return out.String() + "No pipeline has run with this state directory. Name another with --state-dir.\n"
	}

	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nPIPELINE\tSTATE\tROWS IN\tLANDED\tREJECTED\tLAG\tWAITING")
	for _, p := range r.Pipelines {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\t%s\n", p.Name, p.State, p.RowsIn, p.RowsLanded, p.RowsRejected, p.lag(), size(p.WaitingBytes))
	}
	table.Flush()

	var notes []string
	for _, p := range r.Pipelines {
		notes = append(notes, p.notes()...)
	}
	if len(notes) > 0 {
		fmt.Fprintf(&out, "\n%s\n", strings.Join(notes, "\n"))
	}
	return out.String()
}

func (p Pipeline) lag() string {
	if p.LagRecords > 0 {
		return english.Plural(int(p.LagRecords), "record", "")
	}
	return size(p.LagBytes)
}

func (p Pipeline) notes() (notes []string) {
	if p.LastError != "" {
		notes = append(notes, fmt.Sprintf("%s: last error: %s", p.Name, p.LastError))
	}
	if p.RowsFiltered > 0 {
		notes = append(notes, fmt.Sprintf("%s: the filters left out %d of its rows", p.Name, p.RowsFiltered))
	}
	for _, o := range p.Outputs {
		if o.Stranded {
			notes = append(notes, fmt.Sprintf("%s: %d rows of %s are stranded: declare its connection again to publish them", p.Name, o.WaitingRows, o.Address))
		}
	}
	for _, gap := range p.Gaps {
		notes = append(notes, fmt.Sprintf("%s: gap at %s in %q: %s", p.Name, gap.Time.UTC().Format(time.RFC3339), gap.Source, gap.Reason))
	}
	return notes
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(0, bytes))) }
