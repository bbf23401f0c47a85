package schema

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kayak/internal/secret"
)

// kinds lists the blocks that have settings, in the order of the reference.
var kinds = []kind{
	newKind[FileConnection]("connection", "file", "A directory that outputs may write under."),
	newKind[S3Connection]("connection", "s3", "A bucket, and the key to it."),
	newKind[KafkaConnection]("connection", "kafka", "A Kafka cluster, and the login to it."),
	newKind[FileInput]("input", "file", "Follows the files that a glob matches."),
	newKind[StdinInput]("input", "stdin", "Reads standard input to its end. A configuration has at most one."),
	newKind[HTTPInput]("input", "http", "Takes rows from POST requests."),
	newKind[KafkaInput]("input", "kafka", "Reads topics as one replica of a consumer group. See [Kafka](kafka.md)."),
	newKind[Filter]("filter", "", "Lets through the rows for which a condition holds. See [Rows](rows.md)."),
	newKind[Map]("map", "", "Sets, keeps and drops fields. See [Rows](rows.md)."),
	newKind[FileOutput]("output", "file", "Writes parts to a directory."),
	newKind[S3Output]("output", "s3", "Writes parts to a bucket."),
	newKind[RollingFileOutput]("output", "rolling_file", "Appends to one file, and rolls it to backups. Its `rotate` takes no `max_rows`."),
	newKind[SingleFileOutput]("output", "single_file", "Writes all of its input to one file or object. Its inputs must be stdin or `earliest` files."),
}

type kind struct {
	blockType, name, help string
	*spec
}

// spec is what the tags of a struct say.
type spec struct {
	of         reflect.Type
	fields     []*field
	attributes []string
	blocks     []string
}

// field is one setting or nested block.
type field struct {
	name      string // as written in its block
	path      string // as Block's methods name it
	index     []int
	of        reflect.Type
	nested    *spec
	required  bool
	aboveZero bool
	mayHide   bool // it may be sensitive
	oneOf     []string
	formats   []string
	help      string

	preset     reflect.Value // the default
	presetText string        // the same, as HCL
}

var (
	secretType     = reflect.TypeFor[secret.Value]()
	connectionType = reflect.TypeFor[Connection]()
)

func newKind[T any](blockType, name, help string) kind {
	return kind{blockType, name, help, newSpec(reflect.TypeFor[T](), "")}
}

// kindOf returns the kind of a block that has two labels or needs none, or nil.
func kindOf(block *hclsyntax.Block) *kind {
	i := slices.IndexFunc(kinds, func(k kind) bool { return k.blockType == block.Type && (k.name == "" || k.name == block.Labels[0]) })
	if i < 0 {
		return nil
	}
	return &kinds[i]
}

func kindNames(blockType string) (names []string) {
	for _, k := range kinds {
		if k.blockType == blockType {
			names = append(names, k.name)
		}
	}
	return names
}

func newSpec(of reflect.Type, prefix string) *spec {
	s := &spec{of: of}
	for _, structField := range reflect.VisibleFields(of) {
		if _, ok := structField.Tag.Lookup("hcl"); ok {
			s.fields = append(s.fields, newField(structField, prefix))
		}
	}
	// A block's own settings lead, then those that it shares, then its blocks.
	rank := func(f *field) int {
		if f.nested != nil {
			return math.MaxInt
		}
		return len(f.index)
	}
	slices.SortStableFunc(s.fields, func(a, b *field) int { return cmp.Compare(rank(a), rank(b)) })
	for _, f := range s.fields {
		if f.nested != nil {
			s.blocks = append(s.blocks, f.name)
		} else {
			s.attributes = append(s.attributes, f.name)
		}
	}
	return s
}

func newField(from reflect.StructField, prefix string) *field {
	name, required := strings.CutSuffix(from.Tag.Get("hcl"), ",required")
	f := &field{
		name:       name,
		path:       prefix + name,
		index:      from.Index,
		of:         from.Type,
		required:   required,
		aboveZero:  from.Tag.Get("zero") == "refused",
		mayHide:    from.Tag.Get("sensitive") == "allowed" || from.Type == secretType,
		oneOf:      strings.Fields(from.Tag.Get("oneof")),
		formats:    strings.Fields(from.Tag.Get("formats")),
		help:       from.Tag.Get("help"),
		preset:     reflect.New(from.Type).Elem(),
		presetText: "null",
	}
	if f.of.Kind() == reflect.Pointer && !f.isConnection() {
		f.nested = newSpec(f.of.Elem(), f.path+".")
	}
	if text, ok := from.Tag.Lookup("default"); ok {
		if err := f.set(f.preset, constant(text)); err != nil {
			panic(fmt.Sprintf("the default of %s %v", f.path, err))
		}
		f.presetText = render(f.preset)
	}
	return f
}

func (f *field) isConnection() bool { return f.of.Implements(connectionType) }

// constant evaluates the HCL of a tag.
func constant(text string) cty.Value {
	expr, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	v, more := expr.Value(nil)
	if diags = append(diags, more...); diags.HasErrors() {
		panic(diags)
	}
	return v
}
