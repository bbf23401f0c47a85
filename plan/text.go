package plan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/hashicorp/hcl/v2"
)

// ANSI colours, by the word that they paint.
var colors = map[string]string{
	"+": "32", "~": "33", "-": "31",
	string(OK): "32", string(Unverified): "33", string(Failed): "31",
}

var (
	signs = map[Action]string{Add: "+", Update: "~", Destroy: "-"}
	verbs = map[Action]string{Add: "added", Update: "changed", Destroy: "destroyed"}
)

// WriteText writes the plan for a terminal. Its last line is the verdict.
// Diagnostics are left to the caller, since they belong on standard error.
func (p *Plan) WriteText(w io.Writer, color bool) error {
	out := bufio.NewWriter(w)
	paint := func(word string) string {
		if code := colors[word]; color && code != "" {
			return "\x1b[" + code + "m" + word + "\x1b[0m"
		}
		return word
	}
	if len(p.Checks) > 0 {
		fmt.Fprintln(out, "Checks:")
		for _, c := range p.Checks {
			fmt.Fprintf(out, "  %s%s\n", paint(string(c.Status)), c.afterStatus())
		}
		fmt.Fprintln(out)
	}
	if len(p.Stranded) > 0 {
		fmt.Fprintln(out, "Stranded backlogs:")
		for _, b := range p.Stranded {
			fmt.Fprintf(out, "  %s\n", b.describe())
		}
		fmt.Fprintln(out)
	}
	for _, c := range p.Changes {
		for _, l := range c.lines() {
			fmt.Fprintf(out, "%s%s %s\n", indent(l.depth, "  "), paint(l.sign), l.text)
		}
		fmt.Fprintln(out)
	}
	for _, l := range p.previewLines() {
		fmt.Fprintln(out, l)
	}
	fmt.Fprintln(out, p.verdict())
	return out.Flush()
}

func indent(depth int, margin string) string { return margin + strings.Repeat("    ", depth) }

func (p *Plan) verdict() string {
	errs := count(p.Diagnostics, func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError })
	switch s := p.Summary(); {
	case errs > 0:
		return fmt.Sprintf("Planning failed with %s.", counted(int64(errs), "error"))
	case p.HasChanges():
		return fmt.Sprintf("Plan: %d to add, %d to change, %d to destroy.", s.Add, s.Change, s.Destroy)
	}
	return "No changes."
}

// afterStatus is the rest of a check's line, padded to line up.
func (c Check) afterStatus() string {
	gap := strings.Repeat(" ", len(Unverified)-len(c.Status)+2)
	return gap + printable(c.Address+" "+c.Subject+": "+c.Detail)
}

func (b Backlog) describe() string {
	return printable(fmt.Sprintf("pipeline.%s.%s holds %s: declare %s again to publish them", b.Pipeline, b.Output, b.amount(), b.Connection))
}

func (b Backlog) amount() string {
	return fmt.Sprintf("%s (%s) in %s", counted(b.Rows, "row"), size(b.Bytes), counted(b.Parts, "part"))
}

// line is one line of a diff.
type line struct {
	depth int
	sign  string // +, ~, -, # or a space
	text  string
}

// lines draws the change of a connection or a pipeline.
func (c Change) lines() []line {
	title := c.Address + " will be " + verbs[c.Action]
	if c.MovedFrom != "" {
		title = c.MovedFrom + " has moved to " + c.Address
	}
	lines := []line{{0, "#", printable(title)}}
	for _, e := range c.Effects {
		lines = append(lines, line{0, "#", "  " + printable(e.Message)})
	}
	return c.appendBlock(lines, 0)
}

func (c Change) appendBlock(lines []line, depth int) []line {
	b := cmp.Or(c.new, c.old)
	// The key of a for_each instance is in the title.
	label, _, _ := strings.Cut(b.Name, "[")
	header := b.Type
	if b.Kind != "" {
		header += ` "` + b.Kind + `"`
	}
	header = printable(header + ` "` + label + `" {`)
	if len(c.Settings)+len(c.Blocks) == 0 {
		return append(lines, line{depth, signs[c.Action], header + "}"})
	}
	lines = append(lines, line{depth, signs[c.Action], header})
	width := 0
	for _, s := range c.Settings {
		width = max(width, len(s.Name))
	}
	for _, s := range c.Settings {
		lines = append(lines, line{depth + 1, signs[s.Action], fmt.Sprintf("%-*s = %s", width, s.Name, printable(s.values()))})
	}
	for _, inner := range c.Blocks {
		lines = inner.appendBlock(lines, depth+1)
	}
	return append(lines, line{depth, " ", "}"})
}

func (s SettingChange) values() string {
	if s.Action == Update && !s.Sensitive {
		return s.Old + " -> " + s.New
	}
	return cmp.Or(s.New, s.Old)
}

// printable escapes whatever in users' text could start a line or steer a
// terminal.
func printable(text string) string {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if hidden(r) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}
