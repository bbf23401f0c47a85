package schema

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	maxNesting   = 100
	maxOperators = 1000 // in one expression, each of which the parser or the evaluator recurses on
	maxValueSize = 8 << 20
	maxPipelines = 10_000
	maxColumns   = 4096
	// elementSize is what one element counts for against maxValueSize.
	elementSize = 16
)

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// checkSyntaxLimits refuses text that would overflow the parser's stack.
func checkSyntaxLimits(text []byte, name string, start hcl.Pos) *hcl.Diagnostic {
	if plainlySmall(text) {
		return nil
	}
	// Tokens take a hundred times the room of their text, so the start of a large
	// file is judged first. Cut short, a comment would pass for code.
	if head := len(text) / 8; head > 64<<10 {
		whole, _, _ := bytes.Cut(text[:head], []byte("/*"))
		if refusal := checkSyntaxLimits(whole, name, start); refusal != nil {
			return refusal
		}
	}
	type level struct {
		closer    hclsyntax.TokenType
		operators int // since the level's last item began
	}
	tokens, _ := hclsyntax.LexConfig(text, name, start) // the parser reports the same errors
	levels := []level{{closer: hclsyntax.TokenCBrace}}
	for i := range tokens {
		token, top := &tokens[i], &levels[len(levels)-1]
		switch token.Type {
		case top.closer:
			levels = levels[:max(1, len(levels)-1)]
		case hclsyntax.TokenComma:
			top.operators = 0
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if top.closer == hclsyntax.TokenCBrace && bytes.HasSuffix(token.Bytes, []byte("\n")) && endsOperand(tokens[max(0, i-1)].Type) {
				top.operators = 0
			}
		case hclsyntax.TokenNumberLit:
			if e := bytes.IndexAny(token.Bytes, "eE"); e >= 0 && len(token.Bytes)-e > len("e+308") {
				return errorAt(token.Range, "Number out of range", "Write it with a smaller exponent or, if it is text, in quotes.")
			}
		case hclsyntax.TokenIdent, hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
		default:
			if token.Type != hclsyntax.TokenTemplateInterp {
				top.operators++
			}
			if top.operators > maxOperators {
				return errorAt(token.Range, "Expression too long", fmt.Sprintf("The limit is %d operators. Split it into locals.", maxOperators))
			}
			if closer, opens := closers[token.Type]; opens {
				levels = append(levels, level{closer: closer})
			}
			if len(levels) > maxNesting+1 {
				return errorAt(token.Range, "Nesting too deep", fmt.Sprintf("The limit is %d levels. Look for a bracket that is not closed.", maxNesting))
			}
		}
	}
	return nil
}

// plainlySmall reports whether text is within the limits however it is lexed.
func plainlySmall(text []byte) bool {
	openers := 0
	for i, c := range text[:min(len(text), maxOperators)] {
		switch {
		case c == '{' || c == '[' || c == '(' || c == '"' || c == '<':
			openers++
		case (c == 'e' || c == 'E') && i > 0 && strings.IndexByte(".0123456789", text[i-1]) >= 0:
			return false // it may be an exponent
		}
	}
	return len(text) <= maxOperators && openers <= maxNesting
}

// endsOperand reports whether an expression can end with a token. Within the
// braces of a for expression, one that cannot goes on past the line's end.
func endsOperand(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc,
		hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
		return true
	}
	return false
}

// spend takes the size of v from budget, and stops as soon as that is below 0.
// Locals that each repeat the last would otherwise double in size at each step.
func spend(budget int, v cty.Value, depth int) int {
	v, _ = v.Unmark()
	budget -= elementSize
	switch {
	case depth > maxNesting:
		return -1
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		budget -= len(v.AsString())
	case v.CanIterateElements():
		for it := v.ElementIterator(); budget >= 0 && it.Next(); {
			_, element := it.Element()
			budget = spend(budget, element, depth+1)
		}
	}
	return budget
}
