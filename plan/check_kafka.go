package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"

	"kayak/inputs/kafka"
	"kayak/internal/state"
	"kayak/schema"
)

// probeClusters starts one check for each distinct cluster and set of topics,
// and returns a function that waits for an input's.
func (p *planner) probeClusters(ctx context.Context) func(*schema.KafkaInput) verdict {
	if p.Offline {
		return func(*schema.KafkaInput) verdict { return offline }
	}
	applied, turns := p.appliedAccess(), make(chan struct{}, probesAtOnce)
	results := map[string]func() verdict{}
	for _, pl := range p.checked {
		in := pl.Kafka()
		if in == nil {
			continue
		}
		if access := topicsHash(p.key, in); results[access] == nil {
			results[access] = sync.OnceValue(func() verdict {
				if p.Running != nil && applied[access] {
					return unverified("the topics are in use already, and a reload does not wait on them")
				}
				ctx, cancel := context.WithTimeout(ctx, probeLimit(p.Applying && applied[access]))
				defer cancel()
				turns <- struct{}{}
				defer func() { <-turns }()
				return probeCluster(ctx, in, p.Applying && applied[access])
			})
			go results[access]()
		}
	}
	return func(in *schema.KafkaInput) verdict { return results[topicsHash(p.key, in)]() }
}

func probeCluster(ctx context.Context, in *schema.KafkaInput, mayBeDown bool) verdict {
	partitions, err := kafka.Check(ctx, in)
	switch {
	case err == nil:
		return passed("found " + english.Plural(partitions, "partition", ""))
	case errors.Is(err, kafka.ErrUnreachable) && mayBeDown:
		return verdict{Unverified, fmt.Sprintf("%s: %v. The pipeline will wait until one answers", in.Connection.Address(), err), "Kafka cannot be reached"}
	}
	return failed("Cannot read from Kafka", fmt.Errorf("%s: %w", in.Connection.Address(), err))
}

// topicsHash is the same for whatever reads some topics with one login.
func topicsHash(key state.Key, in *schema.KafkaInput) string {
	return accessHash(key, in.Connection, slices.Sorted(slices.Values(in.Topics))...)
}
