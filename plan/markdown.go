package plan

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"kayak/schema"
)

// The most bytes that each section of a comment takes. Together they stay
// under GitHub's limit of 65,536 characters.
const (
	diagnosticsRoom = 10_000
	strandedRoom    = 3_000
	diffRoom        = 30_000
	pictureRoom     = 6_000
	previewRoom     = 6_000
	checksRoom      = 8_000

	longestLine = 600
)

var backticks = regexp.MustCompile("`{3,}")

// WriteMarkdown writes the plan as a comment for a pull request. Users' text
// stands only inside fences, where it cannot become markup or a mention.
func (p *Plan) WriteMarkdown(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "### kayak plan\n\n**%s**\n", p.verdict())
	section := func(title, language string, lines []string, room int) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "\n#### %s\n\n%s", title, fenced(language, lines, room))
		}
	}
	section("Errors and warnings", "text", p.diagnosticLines(), diagnosticsRoom)
	var stranded []string
	for _, s := range p.Stranded {
		stranded = append(stranded, s.describe())
	}
	section("Stranded backlogs", "text", stranded, strandedRoom)
	section("Changes", "diff", p.diffLines(), diffRoom)
	if picture := p.picture(pictureRoom); picture != "" {
		fmt.Fprintf(&b, "\n```mermaid\n%s```\n", picture)
	}
	section("Preview", "text", p.previewLines(), previewRoom)
	if len(p.Checks) > 0 {
		title, lines := p.checkLines()
		fmt.Fprintf(&b, "\n<details><summary>Checks: %s</summary>\n\n%s\n</details>\n", title, fenced("text", lines, checksRoom))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// diagnosticLines puts errors first, so that they are the last to be cut.
func (p *Plan) diagnosticLines() (lines []string) {
	all := p.diagnostics()
	slices.SortStableFunc(all, func(a, b schema.Diagnostic) int { return strings.Compare(a.Severity, b.Severity) })
	for _, d := range all {
		place := ""
		if d.File != "" {
			place = fmt.Sprintf("%s:%d: ", d.File, d.Line)
		}
		lines = append(lines, printable(place+d.Severity+": "+d.Summary))
		for text := range strings.Lines(d.Detail) {
			lines = append(lines, strings.TrimRight("  "+printable(strings.TrimSuffix(text, "\n")), " "))
		}
	}
	return lines
}

// diffLines moves each sign to the first column, where it gives the line its
// colour. That of a changed line is "!" there.
func (p *Plan) diffLines() (lines []string) {
	for i, c := range p.Changes {
		if i > 0 {
			lines = append(lines, "")
		}
		for _, l := range c.lines() {
			lines = append(lines, strings.Replace(l.sign, "~", "!", 1)+indent(l.depth, " ")+l.text)
		}
	}
	return lines
}

// checkLines puts the worst first, so that they are the last to be cut.
func (p *Plan) checkLines() (title string, lines []string) {
	var counts []string
	for _, status := range []Status{Failed, Unverified, OK} {
		before := len(lines)
		for _, c := range p.Checks {
			if c.Status == status {
				lines = append(lines, string(status)+c.afterStatus())
			}
		}
		if n := len(lines) - before; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	return strings.Join(counts, ", "), lines
}

// fenced returns a code block of as many lines as fit in room.
func fenced(language string, lines []string, room int) string {
	var body strings.Builder
	for i, text := range lines {
		text = shorten(text, longestLine)
		if body.Len()+len(text) > room {
			fmt.Fprintf(&body, "… and %s, which kayak plan prints in full\n", counted(int64(len(lines)-i), "more line"))
			break
		}
		body.WriteString(text + "\n")
	}
	// A fence ends only at a run of backticks as long as its own.
	fence := "```"
	for _, run := range backticks.FindAllString(body.String(), -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + language + "\n" + body.String() + fence + "\n"
}

func shorten(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
