// Package retry sets the pace at which kayak tries again.
package retry

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Longest is the pause that a long run of failures settles at, before jitter.
const Longest = 10 * time.Second

// NewBackOff returns pauses that start short, double, and never run out.
func NewBackOff() backoff.BackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval:     50 * time.Millisecond,
		RandomizationFactor: 0.25,
		Multiplier:          2,
		MaxInterval:         Longest,
	}
}

// Sleep waits that long and returns true, or returns false once ctx ends.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
