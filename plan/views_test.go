package plan_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	renderer "github.com/yuin/goldmark/v2/renderer/html"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"kayak/internal/testkit"
	"kayak/plan"
)

func markdown(t testing.TB, p *plan.Plan) string {
	t.Helper()
	var b strings.Builder
	testkit.Must(t, p.WriteMarkdown(&b))
	return b.String()
}

var (
	codeBlock = regexp.MustCompile(`(?s)<pre><code class="language-(\w+)">(.*?)</code></pre>`)
	// A label is words, entities and one line break. All else in a line is kayak's own.
	mermaidLabel = regexp.MustCompile(`\[&quot;(?:[\pL\p{Nd}.-]|#\d+;|&lt;br&gt;)+&quot;\]`)
	mermaidLine  = regexp.MustCompile(`^(flowchart LR|  classDef .*|  (\w+(\(\))?(:::\w+)?( --&gt; )?){1,2})\n$`)
)

func TestUsersTextStaysTextInEveryView(t *testing.T) {
	opts := enter(t)
	opts.Offline = true
	pieces := rapid.SampledFrom([]string{
		"`", "```", "\n```\n", "~~~", "\n", "\r", "\u2028", "\x1b[2J", "\u202e", `"`, `"]`, `\`, "-->", "%%{init}%%", "#35;", ";", "end",
		"</details>", "<img src=x>", "@team", "[a](b)", "_a_", "direction TB", "www.a.b", "# ", "é",
	})
	rapid.Check(t, func(rt *rapid.T) {
		path := "MARK" + strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(rt, "pieces"), "") + "MARK"
		key := strings.NewReplacer("\n", "", "\r", "", "\x1b", "").Replace(path) // a key may have no control character
		// The outputs collide, so that a diagnostic quotes the text too.
		p := makePlan(t, opts, local, pipeline("a",
			fmt.Sprintf("for_each = %s", hclwrite.TokensForValue(cty.ObjectVal(map[string]cty.Value{key: cty.StringVal(path)})).Bytes()),
			reads("in.ndjson", `read_strategy = "earliest"`), writes("single_file", "${each.value}"), writes("rolling_file", "${each.value}")))

		shown := text(t, p)
		if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			rt.Fatalf("the text could steer a terminal: %q", shown)
		}
		for line := range strings.Lines(shown) {
			if strings.Count(line, "MARK")%2 != 0 {
				rt.Fatalf("the text breaks a line:\n%s", shown)
			}
		}

		var html strings.Builder
		source := []byte(markdown(t, p))
		tree := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse(source)
		testkit.Must(t, renderer.New(renderer.WithExtensions(extension.NewGFMHTMLRenderer())).Render(&html, source, tree))
		blocks := codeBlock.FindAllStringSubmatch(html.String(), -1)
		if len(blocks) != 4 || blocks[2][1] != "mermaid" || strings.Contains(codeBlock.ReplaceAllString(html.String(), ""), "MARK") {
			rt.Fatalf("the text left its fence:\n%s", &html)
		}
		for line := range strings.Lines(mermaidLabel.ReplaceAllString(blocks[2][2], "")) {
			if !mermaidLine.MatchString(line) || strings.Contains(blocks[2][2], "www.") {
				rt.Fatalf("the key left its label in %q:\n%s", line, blocks[2][2])
			}
		}

		var document strings.Builder
		testkit.Must(t, p.WriteJSON(&document))
		if !json.Valid([]byte(document.String())) {
			rt.Fatalf("the JSON is invalid:\n%s", &document)
		}
	})
}

func TestACommentOfAnyPlanFitsGitHubsLimit(t *testing.T) {
	opts := enter(t)
	opts.Offline, opts.Strict = true, true
	comment := markdown(t, makePlan(t, opts, local, pipeline("a",
		"for_each = toset([for n in range(300) : tostring(n)])", reads(strings.Repeat("long/", 500)+"*"), writes("file", "${each.key}"))))
	if len(comment) > 65_536 || strings.Count(comment, "which kayak plan prints in full") != 3 || !strings.Contains(comment, "more pipelines") {
		t.Errorf("got %d bytes:\n%s", len(comment), comment)
	}
}

func TestColourPaintsSignsAndVerdictsAndNothingElse(t *testing.T) {
	p := makePlan(t, enter(t), local, pipeline("a", reads("in.ndjson"), writes("file", "out")))
	var painted strings.Builder
	testkit.Must(t, p.WriteText(&painted, true))
	bare := regexp.MustCompile("\x1b\\[3\\dm(\\+|ok|unverified)\x1b\\[0m").ReplaceAllString(painted.String(), "$1")
	if bare == painted.String() || bare != text(t, p) {
		t.Errorf("got %q", &painted)
	}
}
