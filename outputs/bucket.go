package outputs

import (
	"context"
	"errors"

	"kayak/internal/state"
)

// An error from a Bucket that wraps neither of these is a refusal.
var (
	// ErrUnverified marks an answer that proves nothing.
	ErrUnverified = errors.New("the store's answer proves nothing")
	// ErrUnreachable marks no answer, or one that says that the store is down.
	ErrUnreachable = errors.New("the store cannot be reached")
)

// Bucket is a Destination across a network. It is safe for concurrent use.
type Bucket interface {
	Destination

	// Probe returns nil if objects may be stored under dir. It never writes.
	Probe(ctx context.Context, dir string) error
	// HasParts reports whether any object lies under dir.
	HasParts(ctx context.Context, dir string) (bool, error)
	// With returns the same bucket, for objects that are to be kept in that way.
	With(state.Storage) Bucket
	// Close drops the idle connections. Calls under way are not disturbed.
	Close()
}
