package rowexpr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Error is the failure of an expression on one row.
type Error struct {
	At  hcl.Range
	Err error
}

func (e Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.At.Filename, e.At.Start.Line, e.Err) }
func (e Error) Unwrap() error { return e.Err }

// Errorf returns an Error at e.
func (e Expr) Errorf(format string, args ...any) error {
	return Error{e.Range(), fmt.Errorf(format, args...)}
}

// reason returns the text of a diagnostic on one line. It may quote the row, at any length.
func reason(d *hcl.Diagnostic) error {
	const maxRunes = 300
	text := fmt.Sprintf("%s: %.*s", d.Summary, maxRunes, d.Detail)
	return errors.New(strings.TrimSuffix(strings.Join(strings.Fields(text), " "), "."))
}
