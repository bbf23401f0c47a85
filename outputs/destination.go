// Package outputs defines what a pipeline needs of an output, and what an
// output needs of a destination. Below it, part makes parts of rows, format
// encodes them, and each destination has a package that stores them.
package outputs

import (
	"context"
	"errors"
	"io"
)

// ErrNameTaken is proof that a name holds somebody else's file or object, and
// that ours is not stored under it.
var ErrNameTaken = errors.New("the name is taken by another writer")

// Destination stores named streams of bytes. It knows nothing of rows.
type Destination interface {
	// CanReadBack reports whether the destination can tell its own objects
	// under dir from those of others. With no clear answer it returns an error.
	CanReadBack(ctx context.Context, dir string) (bool, error)

	// Publish makes the object appear, whole and durably, or not at all. It is
	// safe to repeat after any failure or crash: finding the object already
	// stored is success. It never changes another's object unless o.Replace is
	// set, and returns ErrNameTaken instead. The caller retries.
	Publish(ctx context.Context, o Object) error

	// Release drops whatever was kept in order to recognise the object. It is
	// called once a checkpoint records the object as published.
	Release(o Object) error
}

// Object is a stream of bytes and the name to store it under.
type Object struct {
	Dir  string // slash-separated, under the root or bucket; may be empty
	Name string // under Dir; it starts with the folders of a partition, if any
	// ID is random, and the same in every attempt to publish this object.
	ID string
	// Unique says that Name contains ID, so that whatever has the name is ours.
	Unique bool
	// Replace says to take the name whoever has it.
	Replace     bool
	ContentType string
	// SizeHint is the size of the rows before encoding.
	SizeHint int64
	// Write writes the bytes, from the start each time that it is called. If it
	// fails, nothing is stored and Publish returns an error that wraps its error.
	// A writer that can drop what it was given so far has a method Rewind() error.
	Write func(io.Writer) error
}
