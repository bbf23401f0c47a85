package schema

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// cover stands in a snippet for text that may be a credential.
const cover = "***"

// settingNames says of each of kayak's attributes whether it is public: its value
// cannot be a credential. Any other attribute may be one, or feed one: a misspelt
// key, a local, a default, a for_each.
var settingNames = sync.OnceValue(func() map[string]bool {
	public := map[string]bool{"from": true, "to": true, "type": true, "sensitive": true, "description": true}
	var add func(*spec)
	add = func(s *spec) {
		for _, f := range s.fields {
			if f.nested != nil {
				add(f.nested)
			} else if was, seen := public[f.name]; was || !seen {
				public[f.name] = f.of != secretType
			}
		}
	}
	for _, k := range kinds {
		add(k.spec)
	}
	return public
})

// holdsSettings reports whether the attributes in a top-level block have kayak's
// names, and not the user's.
func holdsSettings(blockType string) bool {
	return blockType != "locals" && slices.Contains(topLevel, blockType)
}

// hides reports whether any of a range may be part of a credential.
func (f *file) hides(r hcl.Range) bool {
	return f == nil || slices.Contains(f.hidden()[r.Start.Byte:r.End.Byte], true)
}

// mask marks what no output may show: comments, and the literal text of all
// that is not known to be a public setting.
func (f *file) mask() []bool {
	if f.body == nil {
		return maskLines(f.text)
	}
	private := make([]bool, len(f.text)+1)
	f.markPrivate(private, f.body, false)
	for _, block := range f.body.Blocks {
		f.markBlock(private, block, holdsSettings(block.Type))
	}

	hidden := make([]bool, len(f.text))
	tokens, _ := hclsyntax.LexConfig(f.text, f.name, hcl.InitialPos) // it has parsed
	for i, token := range tokens {
		start, end := token.Range.Start.Byte, token.Range.End.Byte
		if token.Type == hclsyntax.TokenComment {
			start += len(commentStart.Find(token.Bytes))
		} else if !private[start] || isStructure(tokens, i, hidden) {
			continue
		}
		for j := start; j < end; j++ {
			hidden[j] = f.text[j] != '\n'
		}
	}
	return hidden
}

func (f *file) markBlock(private []bool, block *hclsyntax.Block, settings bool) {
	f.markPrivate(private, block.Body, settings)
	for _, nested := range block.Body.Blocks {
		f.markBlock(private, nested, settings)
	}
}

func (f *file) markPrivate(private []bool, body *hclsyntax.Body, settings bool) {
	for name, attr := range body.Attributes {
		start, end := attr.EqualsRange.End.Byte, attr.SrcRange.End.Byte
		if !settings || !settingNames()[name] || secretWithin.Match(f.text[start:end]) || name == "endpoint" && bytes.ContainsAny(f.text[start:end], "@?") {
			fill(private[start:end])
		}
	}
}

// isStructure reports whether a token of a private expression is safe to show:
// punctuation, keywords, references and calls, but no literal or stray word.
func isStructure(tokens hclsyntax.Tokens, i int, hidden []bool) bool {
	token, before, after := tokens[i], tokens[i-1], tokens[min(i+1, len(tokens)-1)]
	joinedToHidden := hidden[token.Range.Start.Byte-1]
	switch word := string(token.Bytes); token.Type {
	case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenNumberLit:
		return false
	case hclsyntax.TokenIdent:
		switch {
		case joinedToHidden:
			return false
		case before.Type == hclsyntax.TokenDot, after.Type == hclsyntax.TokenEqual, slices.Contains(keywords, word):
			return true
		case after.Type == hclsyntax.TokenOParen:
			return closest(word, functionNames()) != ""
		case isEnvName(word):
			return !looksLikeKey(word) || before.Type == hclsyntax.TokenTemplateInterp
		}
		return after.Type == hclsyntax.TokenDot && closest(word, roots) != ""
	case hclsyntax.TokenDot, hclsyntax.TokenSlash, hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenPercent:
		return !joinedToHidden
	}
	return true
}

var (
	keywords     = []string{"true", "false", "null", "for", "in", "if", "else", "endif", "endfor"}
	commentStart = regexp.MustCompile(`^(#|//|/\*) ?`)
	secretWithin = regexp.MustCompile(`sensitive\s*\(|://.*@`)
)

func fill(marks []bool) {
	for i := range marks {
		marks[i] = true
	}
}
