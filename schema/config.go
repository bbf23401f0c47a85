// Package schema turns HCL declarations into typed, validated values.
//
// The struct tags in this package are the one place where a setting's name,
// default and help stand:
//
//	hcl:"name"           an optional attribute, or a nested block if the field is a struct pointer
//	hcl:"name,required"  an attribute that must be set
//	default:"..."        its value when left out, as an HCL expression
//	oneof:"a b"          the strings that it accepts
//	help:"..."           one line for the reference
package schema

import "github.com/hashicorp/hcl/v2"

// Config is one directory of declarations, evaluated.
type Config struct {
	Dir         string
	Connections []Connection // sorted by address
	Pipelines   []*Pipeline  // sorted by name
	Moves       []Move
}

// Pipeline merges its inputs and gives every row to each of its outputs.
type Pipeline struct {
	// Block.Name is the label or, under for_each, label["key"].
	Block
	Inputs  []Input
	Outputs []Output
}

// Move says that the pipeline once named From is now named To.
type Move struct {
	From, To string
	Range    hcl.Range
}

// Block is what every declared block has, whatever its kind.
type Block struct {
	Type  string    // connection, pipeline, input or output
	Kind  string    // file, s3 and so on; empty for a pipeline
	Name  string    // the last label
	Range hcl.Range // of the header
}

// Header returns b. It lets the interfaces below reach the embedded Block.
func (b *Block) Header() *Block { return b }

// Address names the block as a reference does: connection.s3.lake,
// pipeline.orders, output.file.disk.
func (b *Block) Address() string {
	if b.Kind == "" {
		return b.Type + "." + b.Name
	}
	return b.Type + "." + b.Kind + "." + b.Name
}
