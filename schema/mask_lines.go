package schema

import (
	"bytes"
	"regexp"
	"slices"
)

var (
	blockLine   = regexp.MustCompile(`^\s*(connection|pipeline|variable|locals|moved|input|filter|map|output|rotate|multiline|validation)((\s*"[\w-]*"?){1,2}\s*\{?|\s*\{)`)
	settingLine = regexp.MustCompile(`^\s*([a-z_][a-z0-9_]*)(\s+=\s*|\s*[=:]?\s*)`)
	plainValue  = regexp.MustCompile(`^("[^"=@?#\s]*("|$)|[\w.-]*)`)
	otherLine   = regexp.MustCompile(`^[\s{}\[\](),]*`)
)

// maskLines masks a file whose syntax is wrong. Its tokens are no guide, as one
// stray quote turns strings into code, so each line is judged by how it starts.
func maskLines(text []byte) []bool {
	hidden := make([]bool, len(text))
	offset, inSettings := 0, false
	for whole := range bytes.Lines(text) {
		line := bytes.TrimRight(whole, " \t\n")
		var shown int
		if m := blockLine.FindSubmatch(line); m == nil {
			shown = safeStart(line, inSettings)
		} else if shown = len(m[0]); slices.Contains(topLevel, string(m[1])) {
			inSettings = holdsSettings(string(m[1]))
		}
		fill(hidden[offset+shown : offset+len(line)])
		offset += len(whole)
	}
	return hidden
}

// safeStart returns how many bytes of a line that opens no block may be shown.
func safeStart(line []byte, inSettings bool) int {
	if m := settingLine.FindSubmatch(line); m != nil {
		name, shown := string(m[1]), len(m[0])
		public, known := settingNames()[name]
		switch {
		case public && inSettings && name != "endpoint":
			return shown + len(plainValue.Find(line[shown:]))
		// Without the space, it may be the last line of some base64.
		case known || bytes.Contains(m[2], []byte(" =")):
			return shown
		}
	}
	return len(otherLine.Find(line))
}
