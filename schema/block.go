package schema

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"kayak/internal/secret"
)

// Block is what every declared block has, whatever its kind. Its methods name
// a setting of a nested block with a dot: rotate.max_rows.
type Block struct {
	Type  string    // connection, pipeline, input, filter, map or output
	Kind  string    // file, s3 and so on; empty for a pipeline or a step
	Name  string    // the last label, or the number of a step
	Range hcl.Range // of the header

	written  []written
	settings []Setting
}

// declared is any struct that embeds a Block.
type declared interface{ Header() *Block }

// written is a setting or nested block that a declaration spells out.
type written struct {
	name      string
	at        hcl.Range
	unknown   bool // its value was not read, or has an error that is reported
	sensitive bool
	marks     cty.ValueMarks
	implied   bool // it spells out a default that depends on other settings
}

// Setting is one evaluated setting of a block.
type Setting struct {
	Name string
	// Value is HCL, in which a connection is its address and an unset setting
	// null. It is secret.Hidden if the setting is sensitive.
	Value     string
	Default   bool
	Sensitive bool
	Unknown   bool         // it depends on something that was not read
	Secret    secret.Value // the value, if it is sensitive and known
}

// Header returns b. It lets the interfaces of this package reach the embedded Block.
func (b *Block) Header() *Block { return b }

// Address names the block as a reference does: connection.s3.lake,
// pipeline.orders, output.file.disk.
func (b *Block) Address() string {
	if b.Kind == "" {
		return b.Type + "." + b.Name
	}
	return b.Type + "." + b.Kind + "." + b.Name
}

// At returns where a setting is written, or else the block's header.
func (b *Block) At(setting string) hcl.Range {
	if w := b.find(setting); w != nil {
		return w.at
	}
	return b.Range
}

// Known reports whether a setting's field holds its value. It does not if the
// value depends on something that Options told Load not to read.
func (b *Block) Known(setting string) bool {
	w := b.find(setting)
	return w == nil || !w.unknown
}

// Origins returns the environment variables and the files that a sensitive
// setting is made from, sorted. It may miss some if they were not read. A
// file's path may itself be a secret.
func (b *Block) Origins(setting string) (origins []string) {
	if w := b.find(setting); w != nil {
		for m := range w.marks {
			if o, ok := m.(origin); ok {
				origins = append(origins, string(o))
			}
		}
	}
	slices.Sort(origins)
	return origins
}

// Settings returns every setting of the block's kind, written or not, in a
// fixed order. The caller must not change the slice.
func (b *Block) Settings() []Setting { return b.settings }

// SameSettings reports whether two blocks are of one kind and have equal
// settings, secrets included. Their names do not count.
func (b *Block) SameSettings(other *Block) bool {
	return b.Type == other.Type && b.Kind == other.Kind && slices.Equal(b.settings, other.settings)
}

func (b *Block) find(setting string) *written {
	for i := range b.written {
		if b.written[i].name == setting {
			return &b.written[i]
		}
	}
	return nil
}

// has reports whether a setting is written, even if its value is unknown.
func (b *Block) has(setting string) bool { return b.find(setting) != nil }
