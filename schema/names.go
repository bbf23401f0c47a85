package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	maxNameBytes = 128 // of a label or a for_each key
	maxChoices   = 20  // that a message lists
)

// checkNames reports the attributes and blocks of body that are not among
// those given. It returns the names that were probably meant, so that they
// are not reported as missing too.
func (l *loader) checkNames(body *hclsyntax.Body, attributes, blocks []string) (meant []string) {
	unknown := func(what, name string, at hcl.Range) {
		all := slices.Concat(attributes, blocks)
		meant = append(meant, closest(name, all))
		advice := suggest(name, all)
		if slices.Contains(blocks, name) {
			advice = fmt.Sprintf("Write it as a block, without an equals sign: %s { ... }.", name)
		} else if slices.Contains(attributes, name) {
			advice = fmt.Sprintf("Write it with an equals sign: %s = ....", name)
		}
		l.errorf(at, "Unknown "+what, "There is no %s named %q here. %s", what, name, advice)
	}
	for name, attr := range body.Attributes {
		if !slices.Contains(attributes, name) {
			unknown("setting", name, attr.NameRange)
		}
	}
	for _, block := range body.Blocks {
		if !slices.Contains(blocks, block.Type) {
			unknown("block", block.Type, block.TypeRange)
		}
	}
	return meant
}

// checkLabels reports whether a block has the labels that its type calls for.
func (l *loader) checkLabels(block *hclsyntax.Block) bool {
	var want []string
	switch block.Type {
	case "connection", "input", "output":
		want = []string{`"KIND"`, `"NAME"`}
	case "pipeline", "variable":
		want = []string{`"NAME"`}
	}
	if len(block.Labels) != len(want) {
		l.errorf(block.DefRange(), "Wrong number of labels", "Write it as %s { ... }.", strings.Join(slices.Insert(want, 0, block.Type), " "))
		return false
	}
	if len(want) == 2 && kindOf(block) == nil {
		l.errorf(block.LabelRanges[0], "Unknown kind of "+block.Type, "There is no %s %q. %s",
			block.Type, block.Labels[0], suggest(block.Labels[0], kindNames(block.Type)))
		return false
	}
	if last := len(want) - 1; last >= 0 && !isName(block.Labels[last]) {
		l.errorf(block.LabelRanges[last], "Invalid name",
			"A name starts with a letter or an underscore, goes on with letters, digits, underscores and dashes, and has at most %d bytes.", maxNameBytes)
		return false
	}
	return true
}

func isName(s string) bool {
	for i, r := range s {
		if !unicode.IsLetter(r) && r != '_' && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r) && r != '-') {
			return false
		}
	}
	return s != "" && len(s) <= maxNameBytes
}

// declare adds a labelled block to seen, and reports whether it is the first
// at its address.
func (l *loader) declare(seen map[string]hcl.Range, block *hclsyntax.Block) bool {
	if len(block.Labels) == 0 {
		return true
	}
	return l.declareAt(seen, block.Type, block.Type+"."+strings.Join(block.Labels, "."), block.DefRange())
}

func (l *loader) declareAt(seen map[string]hcl.Range, what, address string, at hcl.Range) bool {
	if first, ok := seen[address]; ok {
		l.errorf(at, "Duplicate "+what, "%s is already declared at %s. Rename or remove one of them.", address, place(first))
		return false
	}
	seen[address] = at
	return true
}

// closest returns the choice that name is most likely a misspelling of, if any.
func closest(name string, choices []string) string {
	if len(name) > maxNameBytes {
		return ""
	}
	// By its spelling this is nearer to json, which reads a whole document.
	if strings.HasPrefix(name, "jsonl") && slices.Contains(choices, "ndjson") {
		return "ndjson"
	}
	best, limit := "", min(len(name), max(3, len(name)/3+1))
	for _, choice := range choices {
		if d := levenshtein.Distance(strings.ToLower(name), strings.ToLower(choice), nil); d < limit {
			best, limit = choice, d
		}
	}
	return best
}

// suggest returns a sentence that leads from a wrong name to a right one.
func suggest(name string, choices []string) string {
	switch meant := closest(name, choices); {
	case meant != "":
		return fmt.Sprintf("Did you mean %q?", meant)
	case len(choices) == 0:
		return "None is declared."
	case len(choices) > maxChoices:
		return "Check its spelling."
	}
	return "Use " + orList(choices) + "."
}

func orList(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func place(r hcl.Range) string { return fmt.Sprintf("%s line %d", r.Filename, r.Start.Line) }

// sentence returns an error's text with a capital letter.
func sentence(err error) string {
	text := err.Error()
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
