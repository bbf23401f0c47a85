// Package state reads and writes the state directory:
//
//	lock                     held by the one running apply
//	key                      keys the hashes of secrets
//	applied.json             the declarations last applied
//	status.json              what the running apply reports
//	pipelines/NAME/          a pipeline's checkpoint, in two copies
//	pipelines/NAME/staged/   rows that wait to be published
//	rejects/NAME/            its rejected rows
package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
)

// ErrNeedsRepair marks an error that trying again cannot cure. Its message
// names the file and the remedy.
var ErrNeedsRepair = errors.New("needs repair")

// Dir is the path of a state directory. Methods that only read create nothing
// and take no lock, and see a missing directory as an empty one.
type Dir string

// Rejects returns the directory of a pipeline's rejected rows.
func (d Dir) Rejects(pipeline string) string {
	return filepath.Join(d.AllRejects(), fileName(pipeline))
}

// AllRejects returns the directory that holds those of all pipelines.
func (d Dir) AllRejects() string { return d.path("rejects") }

// Staged returns the directory of a pipeline's staged parts.
func (d Dir) Staged(pipeline string) string {
	return filepath.Join(d.Pipeline(pipeline), "staged")
}

// Pipeline returns the directory of a pipeline's own state.
func (d Dir) Pipeline(name string) string { return d.path("pipelines", fileName(name)) }

func (d Dir) path(elem ...string) string {
	return filepath.Join(string(d), filepath.Join(elem...))
}

// fileName makes one path element of a pipeline's name, whose for_each key may
// be any text.
func fileName(pipeline string) string {
	const longest = 200
	name := url.PathEscape(pipeline)
	if len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(pipeline))
	return fmt.Sprintf("%s-%x", name[:longest], sum[:16])
}
