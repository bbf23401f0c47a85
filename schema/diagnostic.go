package schema

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/secret"
)

// snippetReach is how many bytes of a long line a snippet shows on each side of
// where the error starts.
const snippetReach = 160

// Diagnostic is an error or a warning with nothing secret left in it.
type Diagnostic struct {
	Severity string `json:"severity"` // error or warning
	Summary  string `json:"summary"`
	Detail   string `json:"detail,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	Block    string `json:"block,omitempty"`   // header of the top-level block around it
	Snippet  string `json:"snippet,omitempty"` // the line

	pointer string // underlines the subject in Snippet
}

// Describe returns what may be shown of a diagnostic, whoever made it.
func (c *Config) Describe(d *hcl.Diagnostic) Diagnostic {
	out := Diagnostic{Severity: "error", Summary: printable(c.Redact(d.Summary)), Detail: printable(c.Redact(d.Detail))}
	if d.Severity == hcl.DiagWarning {
		out.Severity = "warning"
	}
	at := d.Subject
	if at == nil || at.Filename == "" {
		return out
	}
	out.File, out.Line, out.Column = printable(at.Filename), at.Start.Line, at.Start.Column
	f := c.files[at.Filename]
	if f == nil || at.Start.Byte > len(f.text) {
		return out
	}
	out.Block = printable(c.Redact(f.blockAround(at.Start.Byte)))
	out.Snippet, out.pointer = f.snippet(*at)
	if redacted := c.Redact(out.Snippet); redacted != out.Snippet {
		out.Snippet, out.pointer = redacted, ""
	}
	return out
}

// WriteDiagnostics prints each diagnostic with its place, snippet and detail.
func (c *Config) WriteDiagnostics(to io.Writer, diags hcl.Diagnostics, color bool) {
	w := bufio.NewWriter(to)
	defer w.Flush()
	for _, diag := range diags {
		d := c.Describe(diag)
		label, tint, bold, reset := "Error", "\x1b[31m", "\x1b[1m", "\x1b[0m"
		if diag.Severity == hcl.DiagWarning {
			label, tint = "Warning", "\x1b[33m"
		}
		if !color {
			tint, bold, reset = "", "", ""
		}
		fmt.Fprintf(w, "%s%s:%s %s%s%s\n\n", tint, label, reset, bold, d.Summary, reset)
		if d.File != "" {
			if d.Block != "" {
				d.Block = ", in " + d.Block
			}
			fmt.Fprintf(w, "  on %s line %d%s:\n", d.File, d.Line, d.Block)
			gutter := fmt.Sprintf("%4d: ", d.Line)
			if d.Snippet != "" {
				fmt.Fprintf(w, "%s%s\n", gutter, d.Snippet)
			}
			if d.pointer != "" {
				fmt.Fprintf(w, "%*s%s%s%s\n", len(gutter), "", tint, d.pointer, reset)
			}
			fmt.Fprintln(w)
		}
		if d.Detail != "" {
			fmt.Fprintf(w, "%s\n\n", d.Detail)
		}
	}
}

func (f *file) blockAround(offset int) string {
	if f.body == nil {
		return ""
	}
	for _, block := range f.body.Blocks {
		if block.Body.SrcRange.ContainsOffset(offset) {
			header := block.DefRange()
			return f.show(header.Start.Byte, header.End.Byte)
		}
	}
	return ""
}

// snippet returns the first line of a range, and a line that underlines it.
func (f *file) snippet(at hcl.Range) (line, pointer string) {
	start := at.Start.Byte
	from := max(bytes.LastIndexByte(f.text[:start], '\n')+1, start-snippetReach)
	rest, _, _ := bytes.Cut(f.text[start:], []byte("\n"))
	to := start + min(len(rest), snippetReach)
	if line = printable(f.show(from, to)); strings.TrimSpace(line) == "" {
		return "", ""
	}
	width := func(end int) int { return utf8.RuneCountInString(printable(f.show(from, end))) }
	indent := width(start)
	if hidden := f.hidden(); start > from && start < to && hidden[start-1] && hidden[start] {
		indent -= len(cover)
	}
	length := width(max(start, min(at.End.Byte, to))) - indent
	return line, strings.Repeat(" ", indent) + strings.Repeat("^", max(1, length))
}

// show returns a stretch of the text, with what may be a credential covered.
func (f *file) show(from, to int) string {
	return secret.Cover(string(f.text[from:to]), f.hidden()[from:to], cover)
}

// printable keeps text from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case r != '\n' && unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, text)
}
