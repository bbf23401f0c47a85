package schema

import (
	"flag"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite docs/settings.md")

const referenceHead = `# Settings

<!-- Generated from the struct tags in schema/ by: go test ./schema -update -->

Every setting of every connection, input, step and output. [Declarations](declarations.md) describes the language around them.

- A setting that is ` + "`null`" + ` counts as left out.
- No number may be negative. Seconds may be fractions, down to 0.001.
- A setting that is for other formats than its block's is an error.
- A *secret* is always hidden. Any other setting may come from a secret only where its row says so.
`

func TestSettingsPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(referenceHead)
	for _, k := range kinds {
		title := strings.TrimSuffix(fmt.Sprintf("%s %q", k.blockType, k.name), ` ""`)
		fmt.Fprintf(&page, "\n## %s\n\n%s\n\n| setting | type | default | meaning |\n|---|---|---|---|\n", title, k.help)
		writeRows(&page, k.spec)
	}
	const path = "../docs/settings.md"
	if *update {
		testkit.WriteFile(t, path, page.String())
	}
	if testkit.ReadFile(t, path) != page.String() {
		t.Error("docs/settings.md is stale: run go test ./schema -update")
	}
}

func writeRows(page *strings.Builder, s *spec) {
	for _, f := range s.fields {
		preset, meaning := "", f.help
		if f.required {
			preset = "required"
		} else if f.presetText != "null" {
			preset = "`" + f.presetText + "`"
		}
		if len(f.oneOf) > 0 {
			meaning += " One of `" + strings.Join(f.oneOf, "`, `") + "`."
		}
		if len(f.formats) > 0 {
			meaning += " For " + orList(f.formats) + "."
		}
		if f.aboveZero {
			meaning += " Above 0."
		}
		if f.mayHide && f.of != secretType {
			meaning += " May come from a secret."
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", f.path, typeName(f), preset, strings.ReplaceAll(meaning, "**", "`**`"))
		if f.nested != nil {
			writeRows(page, f.nested)
		}
	}
}

func typeName(f *field) string {
	switch {
	case f.nested != nil:
		return "block"
	case f.isConnection():
		return "reference"
	case f.of == secretType:
		return "secret"
	case f.of == rowExprType:
		return "[row expression](rows.md)"
	case f.of == columnsType:
		return "[columns](declarations.md#columns)"
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "bool", reflect.Slice: "list of strings",
		reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "seconds",
	}[f.of.Kind()]
}

func TestLanguagePageListsTheFunctions(t *testing.T) {
	page := testkit.ReadFile(t, "../docs/declarations.md")
	_, section, _ := strings.Cut(page, "## Functions")
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| \\w+ \\| (`.*) \\|$").FindAllStringSubmatch(section, -1) {
		listed = append(listed, strings.Fields(strings.ReplaceAll(row[1], "`", ""))...)
	}
	if slices.Sort(listed); !slices.Equal(listed, functionNames()) {
		t.Errorf("the page lists\n%v\nand there are\n%v", listed, functionNames())
	}
}
