// Package examples holds declarations to copy from. The tests run them.
package examples

import "embed"

// Quickstart is the directory quickstart, which kayak init writes.
//
//go:embed quickstart
var Quickstart embed.FS
