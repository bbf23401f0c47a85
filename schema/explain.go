package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var quoted = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|`[^`]*`|'[^' ]+'")

// explain rewrites an error of HCL's evaluator so that it names the way out
// and quotes no secret, not even one that a function has changed.
func (l *loader) explain(d *hcl.Diagnostic, s *scope, credential bool) *hcl.Diagnostic {
	if ref, ok := d.Expression.(*hclsyntax.ScopeTraversalExpr); ok && d.Summary == "Unknown variable" {
		return l.unsetEnv(ref.Traversal)
	}
	call, inCall := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d)
	if inCall {
		if err, ok := errors.AsType[unreadable](call.FunctionCallError()); ok {
			return errorAt(*d.Subject, "Unreadable secret file", sentence(err)+". A relative path starts at the working directory; path.module is the declarations' own.")
		}
	}
	// Only these errors quote values.
	if d.Summary != "Invalid function argument" && d.Summary != "Error in function call" && d.Summary != "Duplicate object key" {
		return d
	}
	lead, reason, found := strings.Cut(d.Detail, ": ")
	if !found {
		lead, reason = d.Summary, d.Detail
	}
	switch {
	case credential || s.holdsSecret():
		d.Detail = lead + ". The reason is not shown, as it may quote a secret."
	case l.files[d.Subject.Filename].hides(*d.Subject):
		d.Detail = lead + ": " + quoted.ReplaceAllString(reason, `"`+cover+`"`)
	}
	return d
}

func (l *loader) unsetEnv(ref hcl.Traversal) *hcl.Diagnostic {
	name := ref.RootName()
	detail := fmt.Sprintf("%s is not set. Set it in kayak's environment, or check the declarations without secrets by kayak validate or kayak plan --offline.", name)
	at := ref[0].SourceRange()
	if l.files[at.Filename].hides(at) {
		detail = "This upper-case name reads the environment, where it is not set. If it is the credential itself, put it in quotes."
	}
	return errorAt(at, "Environment variable not set", detail)
}

// withoutSourceText takes out of a syntax error what it quotes from within a string.
func withoutSourceText(d *hcl.Diagnostic) *hcl.Diagnostic {
	switch d.Summary {
	case "Invalid escape sequence":
		d.Detail = `A backslash starts one of \n, \r, \t, \", \\, \uNNNN and \UNNNNNNNN. For a backslash itself, write \\.`
	case "Invalid template control keyword":
		d.Detail = "%{ starts an if or a for directive. For those two characters themselves, write %%{."
	case "Invalid legacy index syntax":
		d.Detail = "Write an index in brackets, and text in quotes."
	}
	return d
}

// nameInvisible says which character is invalid, if an editor would not show it.
func (f *file) nameInvisible(d *hcl.Diagnostic) *hcl.Diagnostic {
	if d.Summary != "Invalid character" {
		return d
	}
	switch r, _ := utf8.DecodeRune(d.Subject.SliceBytes(f.text)); {
	case r == 0:
		d.Detail = "There is a NUL here, as in UTF-16 without a byte-order mark. Save the file as UTF-8."
	case unicode.IsSpace(r):
		d.Detail = fmt.Sprintf("This is %U, a special space such as text copied from a web page has. Replace it with a plain one.", r)
	case !unicode.IsGraphic(r):
		d.Detail = fmt.Sprintf("There is an invisible character here, %U. Delete it.", r)
	}
	return d
}
