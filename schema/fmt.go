package schema

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// Reformatted is a declaration file that is not in the canonical layout.
type Reformatted struct {
	Path string
	Data []byte // what it should hold: UTF-8, with the line endings that it had

	before, after *file
}

// Format returns the declaration files in dir whose layout is not canonical,
// and changes nothing. A file with a syntax error is left out. The Config is
// good only for showing the diagnostics.
func Format(dir string) ([]Reformatted, *Config, hcl.Diagnostics) {
	l := newLoader(dir, Options{})
	var changed []Reformatted
	for _, path := range l.list() {
		f, data := l.readFile(path)
		if f == nil {
			continue
		}
		text := hclwrite.Format(f.text)
		formatted := text
		if bytes.Contains(decodeText(data), []byte("\r\n")) {
			formatted = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
		}
		if !bytes.Equal(formatted, data) {
			after, _ := parse(path, text) // it has the tokens of f
			changed = append(changed, Reformatted{Path: path, Data: formatted, before: f, after: after})
		}
	}
	return changed, l.Config, l.sortedDiagnostics()
}

// Shown returns the text before and after, with all that may be a credential covered.
func (r Reformatted) Shown() (before, after string) {
	return r.before.show(0, len(r.before.text)), r.after.show(0, len(r.after.text))
}
