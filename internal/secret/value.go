// Package secret keeps credentials out of everything that kayak prints or stores.
package secret

import (
	"fmt"
	"unique"
)

// Hidden stands in for a secret wherever one would be shown.
const Hidden = "(sensitive value)"

// Value is a credential. Printing or marshalling it gives Hidden, so that only
// a call to Reveal can leak it.
type Value struct {
	// Inside an unexported field, fmt calls no method. It prints this as an address.
	text unique.Handle[string]
}

// New wraps text.
func New(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{unique.Make(text)}
}

// Reveal returns the credential itself.
func (v Value) Reveal() string {
	if !v.IsSet() {
		return ""
	}
	return v.text.Value()
}

// IsSet reports whether there is a credential.
func (v Value) IsSet() bool { return v != Value{} }

func (Value) String() string { return Hidden }

// Format hides the value from every verb of package fmt.
func (Value) Format(f fmt.State, _ rune) { fmt.Fprint(f, Hidden) }

// MarshalText hides the value from JSON and from log handlers.
func (Value) MarshalText() ([]byte, error) { return []byte(Hidden), nil }
