// Package schema turns HCL declarations into typed, validated values.
//
// The struct tags in this package are the one place where a setting's name,
// default and help stand:
//
//	hcl:"name"           an optional attribute, or a nested block if the field is a struct pointer
//	hcl:"name,required"  an attribute that must be set
//	default:"..."        its value when left out, as an HCL expression
//	oneof:"a b"          the strings that it accepts
//	formats:"a b"        the values of the block's format that it applies to
//	zero:"refused"       a number that must be above 0; none may be below
//	sensitive:"allowed"  a string that may come from a secret, as a secret.Value always may
//	help:"..."           one line for the reference
//
// A new setting is a tagged field. A new kind of block is a struct, a line in
// kinds and, for rules that tags cannot state, a check method.
package schema

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/secret"
)

// Config is one directory of declarations, evaluated. It does not change after
// Load, and is safe for concurrent use.
type Config struct {
	Dir         string
	Connections []Connection // sorted by address
	Pipelines   []*Pipeline  // sorted by name
	Moves       []Move       // sorted by From
	Sources     []Source     // in the order read

	opts     Options
	listed   []string // the declaration files that Load found
	files    map[string]*file
	redactor secret.Redactor
}

// Pipeline returns the pipeline of that name, or nil.
func (c *Config) Pipeline(name string) *Pipeline {
	i, found := slices.BinarySearchFunc(c.Pipelines, name, func(p *Pipeline, name string) int {
		return strings.Compare(p.Name, name)
	})
	if !found {
		return nil
	}
	return c.Pipelines[i]
}

// Connection returns the connection at an address such as connection.s3.lake,
// or nil.
func (c *Config) Connection(address string) Connection {
	i, found := slices.BinarySearchFunc(c.Connections, address, func(c Connection, address string) int {
		return strings.Compare(c.Header().Address(), address)
	})
	if !found {
		return nil
	}
	return c.Connections[i]
}

// Redact hides in text every sensitive value that Load came across.
func (c *Config) Redact(text string) string { return c.redactor.Redact(text) }

// Pipeline merges its inputs, and gives every row that its steps leave to each of its outputs.
type Pipeline struct {
	// Block.Name is the label or, under for_each, label["key"].
	Block
	Inputs  []Input  // in the order written
	Steps   []Step   // in the order written, which is that in which they act
	Outputs []Output // in the order written
}

// Output returns the output at an address, or nil if p is nil or has no such output.
func (p *Pipeline) Output(address string) Output {
	if p != nil {
		for _, o := range p.Outputs {
			if o.Header().Address() == address {
				return o
			}
		}
	}
	return nil
}

// Equal reports whether p and q have the same steps, and the same inputs and
// outputs in any order, with the same settings down to the secrets of their
// connections. The pipelines' own names do not count.
func (p *Pipeline) Equal(q *Pipeline) bool {
	if a, b := p.Kafka(), q.Kafka(); a != nil && b != nil && !a.Connection.SameSettings(&b.Connection.Block) {
		return false
	}
	sameInput := func(a, b Input) bool { return a.Header().SameSettings(b.Header()) }
	sameOutput := func(a, b Output) bool {
		to, _ := a.Target()
		other, _ := b.Target()
		return a.Header().SameSettings(b.Header()) && to.Header().SameSettings(other.Header())
	}
	sameStep := func(a, b Step) bool { return a.Header().SameSettings(b.Header()) }
	return slices.EqualFunc(p.Steps, q.Steps, sameStep) && sameBlocks(p.Inputs, q.Inputs, sameInput) && sameBlocks(p.Outputs, q.Outputs, sameOutput)
}

func sameBlocks[B declared](as, bs []B, same func(a, b B) bool) bool {
	for _, a := range as {
		if !slices.ContainsFunc(bs, func(b B) bool { return a.Header().Name == b.Header().Name && same(a, b) }) {
			return false
		}
	}
	return len(as) == len(bs)
}

// Move says that the pipeline once named From is now named To.
type Move struct {
	From, To string
	Range    hcl.Range
}
