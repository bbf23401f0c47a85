package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// reportKey makes one mistake one diagnostic, however many instances of a
// pipeline run into it.
type reportKey struct {
	at      hcl.Range
	summary string
}

func (l *loader) report(d *hcl.Diagnostic) {
	if d.Subject != nil {
		key := reportKey{*d.Subject, d.Summary}
		if l.reported[key] {
			return
		}
		l.reported[key] = true
	}
	// The expression and its context would carry secrets to the caller.
	l.diags = append(l.diags, &hcl.Diagnostic{Severity: d.Severity, Summary: d.Summary, Detail: d.Detail, Subject: d.Subject})
}

func (l *loader) errorf(at hcl.Range, summary, detail string, args ...any) {
	l.report(errorAt(at, summary, fmt.Sprintf(detail, args...)))
}

// fail reports an error that has no place in a file.
func (l *loader) fail(summary, detail string, args ...any) {
	l.report(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...)})
}

func errorAt(at hcl.Range, summary, detail string) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at}
}

func (l *loader) sortedDiagnostics() hcl.Diagnostics {
	slices.SortStableFunc(l.diags, func(a, b *hcl.Diagnostic) int {
		x, y := cmp.Or(a.Subject, &hcl.Range{}), cmp.Or(b.Subject, &hcl.Range{})
		return cmp.Or(strings.Compare(x.Filename, y.Filename), cmp.Compare(x.Start.Byte, y.Start.Byte))
	})
	for _, d := range l.diags {
		d.Detail = l.Redact(d.Detail)
	}
	return l.diags
}
