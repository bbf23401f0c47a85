package apply

import (
	"context"
	"fmt"

	"kayak/internal/sandbox"
	"kayak/outputs"
	"kayak/outputs/buckets"
	"kayak/schema"
)

// target is a connection, ready for use. An edit that leaves the connection's
// settings alone keeps the same *target.
type target struct {
	connection schema.Connection
	root       string         // of a file connection: absolute
	bucket     outputs.Bucket // of an s3 connection
}

// targets holds them by the address of their connection.
type targets map[string]*target

// with returns the targets of cfg, reusing those of t that are unchanged.
func (t targets) with(ctx context.Context, cfg *schema.Config) (targets, error) {
	next := make(targets, len(cfg.Connections))
	for _, c := range cfg.Connections {
		address := c.Header().Address()
		if old := t[address]; old != nil && old.connection.Header().SameSettings(c.Header()) {
			next[address] = old
			continue
		}
		fresh, err := newTarget(ctx, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", address, err)
		}
		next[address] = fresh
	}
	return next, nil
}

func newTarget(ctx context.Context, c schema.Connection) (t *target, err error) {
	t = &target{connection: c}
	switch c := c.(type) {
	case *schema.FileConnection:
		t.root, err = sandbox.Resolve(c.Root)
	case schema.Bucket:
		t.bucket, err = buckets.Open(ctx, c)
	}
	return t, err
}

// closeExcept lets go of the targets that kept does not have.
func (t targets) closeExcept(kept targets) {
	for address, old := range t {
		if old.bucket != nil && kept[address] != old {
			old.bucket.Close()
		}
	}
}
