package schema

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kayak/internal/parallel"
)

const maxSyntaxErrors = 10 // of one file

// To HCL a lone CR ends no line, so a comment would swallow all that follows it.
var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// file is the text of declarations or variables.
type file struct {
	name string
	text []byte          // UTF-8 with LF line endings
	body *hclsyntax.Body // nil if the syntax is wrong
	// hidden marks the bytes of text that may be part of a credential.
	hidden func() []bool
}

// decodeText returns a file's bytes as UTF-8 without a byte-order mark.
func decodeText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad UTF-16 is replaced, never refused
	return text
}

// readFile returns a file and its bytes. After an error, which it reports, the
// file is nil.
func (l *loader) readFile(path string) (*file, []byte) {
	data, err := l.read(path)
	if err != nil {
		l.broken = true
		l.fail("Unreadable file", "%s. Correct the file or its name.", sentence(err))
		return nil, nil
	}
	f, diags := parse(path, data)
	l.files[path] = f
	for _, d := range diags {
		l.report(f.nameInvisible(withoutSourceText(d)))
	}
	if f.body == nil {
		l.broken = true
		return nil, nil
	}
	l.loops.attach(f.body, f.text)
	return f, data
}

func parse(name string, data []byte) (*file, hcl.Diagnostics) {
	f := &file{name: name, text: []byte(lineEndings.Replace(string(decodeText(data))))}
	f.hidden = sync.OnceValue(f.mask)
	if f.body = parseByBlock(f.text, name); f.body != nil {
		return f, nil
	}
	var diags hcl.Diagnostics
	f.body, diags = parseBody(f.text, name, hcl.InitialPos)
	return f, rootCauses(diags)
}

// parseByBlock parses text in pieces that end with an unindented brace, on all
// cores. Even on one, that takes a third of the time that a large file takes
// whole. It returns nil if a piece is not a sound run of blocks, as when a
// heredoc has such a line.
func parseByBlock(text []byte, name string) *hclsyntax.Body {
	pieces := bytes.SplitAfter(text, []byte("\n}\n"))
	starts, bodies := []hcl.Pos{hcl.InitialPos}, make([]*hclsyntax.Body, len(pieces))
	for i, piece := range pieces {
		starts = append(starts, hcl.Pos{Line: starts[i].Line + bytes.Count(piece, []byte("\n")), Column: 1, Byte: starts[i].Byte + len(piece)})
	}
	parallel.For(len(pieces), func(i int) { bodies[i], _ = parseBody(pieces[i], name, starts[i]) })
	whole := &hclsyntax.Body{}
	for i, body := range bodies {
		// The lexer would skip a byte-order mark at the start of any piece.
		if body == nil || len(body.Attributes) > 0 || bytes.HasPrefix(pieces[i], []byte("\ufeff")) {
			return nil
		}
		whole.Blocks = append(whole.Blocks, body.Blocks...)
	}
	return whole
}

// parseBody returns a body or errors.
func parseBody(text []byte, name string, start hcl.Pos) (*hclsyntax.Body, hcl.Diagnostics) {
	if d := checkSyntaxLimits(text, name, start); d != nil {
		return nil, hcl.Diagnostics{d}
	}
	parsed, diags := hclsyntax.ParseConfig(text, name, start)
	if diags.HasErrors() {
		return nil, diags
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

// rootCauses drops the syntax errors that come of an earlier one.
func rootCauses(diags hcl.Diagnostics) hcl.Diagnostics {
	isUnclosed := func(d *hcl.Diagnostic) bool { return d.Summary == "Unclosed configuration block" }
	if others := slices.DeleteFunc(slices.Clone(diags), isUnclosed); len(others) > 0 {
		diags = others
	}
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int { return cmp.Compare(a.Subject.Start.Line, b.Subject.Start.Line) })
	// Past an open quote, the lexer takes strings for code and code for strings.
	if i := slices.IndexFunc(diags, func(d *hcl.Diagnostic) bool { return d.Summary == "Invalid multi-line string" }); i >= 0 {
		diags[i].Summary = "Unterminated string"
		diags[i].Detail = `Close the string with " on the same line. For a line break, write \n or use a heredoc.`
		diags = diags[:i+1]
	}
	diags = slices.CompactFunc(diags, func(a, b *hcl.Diagnostic) bool { return a.Subject.Start.Line == b.Subject.Start.Line })
	return diags[:min(len(diags), maxSyntaxErrors)]
}
