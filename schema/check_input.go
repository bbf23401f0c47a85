package schema

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/htmlindex"
)

const globAdvice = `Close each [ and {, or put a backslash before it (\\ in a string).`

func (in *FileInput) check(d *decoder) {
	in.Decoding.check(d)
	if in.Path == "" || strings.ContainsRune(in.Path, 0) {
		d.refuse("path", `Name a file or a glob, such as "/var/log/app/*.ndjson".`)
	} else if !doublestar.ValidatePattern(in.Path) {
		d.refuse("path", "%q is not a sound glob. %s", in.Path, globAdvice)
	}
	for _, glob := range in.Exclude {
		if glob == "" {
			d.refuse("exclude", "One of the globs is empty. Remove it.")
		} else if !doublestar.ValidatePattern(glob) {
			d.refuse("exclude", "%q is not a sound glob. %s", glob, globAdvice)
		}
	}
	if lines := []string{"ndjson", "text", "container"}; in.ReadStrategy == ReadLatest && !slices.Contains(lines, in.Format) {
		d.refuse("read_strategy", `"latest" starts in the middle of a file, which only the format %s allows. Use "committed" or "earliest".`, orList(lines))
	}
}

func (c *Decoding) check(d *decoder) {
	// The index maps the encodings that browsers refuse to one that decodes nothing.
	charset, err := htmlindex.Get(c.Charset)
	if name, _ := htmlindex.Name(charset); err != nil || name == "replacement" {
		common := []string{"utf-8", "utf-16le", "utf-16be", "windows-1252", "iso-8859-1", "shift_jis", "gbk", "euc-kr"}
		d.refuse("encoding", "%q is not an encoding of the WHATWG standard. %s", c.Charset, suggest(c.Charset, common))
	}
	d.checkDelimiter(c.Delimiter)
	if c.Format == "csv" && !c.HasHeader && !d.block.has("columns") {
		d.refuse("columns", "With header = false, nothing names the columns. List them all, in order.")
	}
	if c.Multiline != nil {
		if _, err := regexp.Compile(c.Multiline.Start); err != nil {
			d.refuse("multiline.start", "%s. The syntax is RE2's.", sentence(err))
		} else if c.Multiline.Start == "" {
			d.refuse("multiline.start", `An empty pattern matches every line. Match the first line of an event, as "^\\S" does.`)
		}
	}
}

func (d *decoder) checkDelimiter(delimiter string) {
	if utf8.RuneCountInString(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\r\n\x00\uFFFD") {
		d.refuse("delimiter", `It must be one character, and no quote or line break. A tab is "\t".`)
	}
}

// checkSharedInputs checks what the inputs of all pipelines share: standard
// input, ports and consumer groups.
func (l *loader) checkSharedInputs() {
	var stdin *Pipeline
	ports, consumers := listeners{}, groups{}
	for _, p := range l.Pipelines {
		for _, in := range p.Inputs {
			switch in := in.(type) {
			case *StdinInput:
				if stdin != nil {
					l.errorf(in.Range, "Standard input read twice", "%s already reads it. Keep one input \"stdin\", and give its pipeline several outputs.", stdin.Address())
				} else {
					stdin = p
				}
			case *HTTPInput:
				ports.claim(l, p, in)
			case *KafkaInput:
				consumers.claim(l, p, in)
			}
		}
	}
}
