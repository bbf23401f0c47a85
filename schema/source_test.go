package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"kayak/internal/testkit"
	"kayak/schema"
)

func TestDeclarationsAreTheHCLFilesDirectlyInTheDirectory(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".a.hcl", "a.hcl~", "#a.hcl#", "a.txt", "sub/a.hcl", "sub.hcl/a.hcl"} {
		testkit.WriteFile(t, filepath.Join(dir, name), "not HCL")
	}
	for _, dir := range []string{dir, filepath.Join(dir, "missing")} {
		if _, diags := schema.Load(dir, schema.Options{}); len(diags) != 1 {
			t.Errorf("%s without declarations gave %v", dir, diags)
		}
	}
	testkit.WriteFile(t, filepath.Join(dir, "..1", "main.hcl"), root("var.v")+`variable "v" {}`)
	testkit.Must(t, os.Symlink("..1", filepath.Join(dir, "..data")))
	testkit.Must(t, os.Symlink("..data/main.hcl", filepath.Join(dir, "main.hcl")))
	testkit.WriteFile(t, filepath.Join(dir, "vars.hcl"), `v = "x"`)
	vars := dir + "/sub/../vars.hcl"

	if c, diags := schema.Load(dir, schema.Options{VarFiles: []string{vars}}); len(diags) > 0 || rootOf(c) != "x" {
		t.Error(printed(c, diags))
	}
	if files, err := schema.Files(dir, vars); err != nil || !slices.Equal(files, []string{filepath.Join(dir, "main.hcl")}) {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestFilesLoadTheSameHoweverTheyAreSaved(t *testing.T) {
	text := withOutput("rolling_file", `path = "é"`, "first_line = trimsuffix(<<EOT\nhead\nEOT\n, \"\\n\")")
	want := mustLoad(t, text, schema.Options{}).Pipelines[0]
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	saved := []string{"\ufeff" + text, crlf, "# note\r" + strings.ReplaceAll(text, "\n", "\r")}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		testkit.Must(t, err)
		saved = append(saved, encoded)
	}
	for _, text := range saved {
		if !mustLoad(t, text, schema.Options{}).Pipelines[0].Equal(want) {
			t.Errorf("%q loads differently", text)
		}
	}
	wantOneError(t, root("\"caf\xe9\""), schema.Options{}, "UTF-8")
}

func TestAnInvisibleCharacterIsNamed(t *testing.T) {
	for character, want := range map[string]string{"\u00a0": "U+00A0, a special space", "\u200b": "U+200B", "\x1b": "U+001B", "\x00": "UTF-16"} {
		wantOneError(t, root(character+`"data"`), schema.Options{}, want)
	}
}

func TestOnlyChangedContentIsStale(t *testing.T) {
	dir := t.TempDir()
	main, vars, key := filepath.Join(dir, "main.hcl"), filepath.Join(t.TempDir(), "vars"), filepath.Join(t.TempDir(), "key")
	text := s3(`access_key_id = "id"`, fmt.Sprintf("secret_access_key = file(%q)", key))
	for _, step := range []struct {
		path, content string
		stale         bool
	}{
		{main, text, true}, {main, text, false}, {filepath.Join(dir, ".main.hcl"), "", false},
		{vars, "", true}, {key, "one", true}, {key, "one", false}, {key, "two", true}, {vars, "#", true},
		{filepath.Join(dir, "more.hcl"), "", true}, {main, "{", true}, {main, text, true},
	} {
		c, _ := schema.Load(dir, schema.Options{VarFiles: []string{vars}})
		testkit.WriteFile(t, step.path, step.content)
		if c.Stale() != step.stale {
			t.Errorf("after writing %q to %s, want stale = %v", step.content, step.path, step.stale)
		}
	}
	c, _ := schema.Load(dir, schema.Options{})
	testkit.Must(t, os.Remove(key))
	if !c.Stale() {
		t.Error("a removed secret is not stale")
	}
}

func TestAnotherVersionOfTheDirectoryLoadsInItsPlace(t *testing.T) {
	dir := t.TempDir()
	vars := filepath.Join(dir, "vars.hcl")
	testkit.WriteFile(t, filepath.Join(dir, "new.hcl"), "not HCL")
	testkit.WriteFile(t, vars, `v = "new"`)
	c, diags := schema.Load(dir, schema.Options{VarFiles: []string{vars}, Vars: []string{"added=1"}, FS: fstest.MapFS{
		"old.hcl":  {Data: []byte(root(`"${path.module}/${var.v}"`) + `variable "v" {}`)},
		"vars.hcl": {Data: []byte(`v = "old"`)},
	}})
	if len(diags) > 0 || rootOf(c) != dir+"/old" {
		t.Error(printed(c, diags), c.Connections)
	}
}

func TestABraceInAHeredocOrCommentEndsNoBlock(t *testing.T) {
	text := "/*\n}\n" + root(`"commented"`) + "*/\n" + root("trimspace(<<EOT\n}\nEOT\n)")
	if got := rootOf(mustLoad(t, text, schema.Options{})); got != "}" {
		t.Errorf("got %q", got)
	}
}
