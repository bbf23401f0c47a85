// Package replica lands Kafka partitions exactly once, beside other replicas
// that share no disk with this one.
//
// The records of a partition are cut into ranges (fill.go). A range is
// committed to the group as an intent, then published, then committed as done
// (span.go). Whoever finds an intent reads the same range again, and publishes
// it under the same names.
package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"kayak/apply/pipeline"
	"kayak/inputs"
	"kayak/inputs/kafka"
	"kayak/internal/batch"
	"kayak/internal/wake"
	"kayak/outputs/part"
	"kayak/schema"
)

const (
	// settling is how long a reload waits for the intents under way.
	settling = 5 * time.Second
	// usualInterval closes the ranges of a pipeline whose outputs set no trigger,
	// which would otherwise show no row until kayak stops.
	usualInterval = 10 * time.Second
)

// Replica is a pipeline's Kafka input. It lands rows itself, through ranges of
// the pipeline's writers, and sends the pipeline only their counts.
type Replica struct {
	Input *schema.KafkaInput
	Once  bool
	// Prepare does all that can change or reject a row.
	Prepare func(*batch.Batch)
	// Settings is the pipeline's schema.Pipeline.LayoutHash.
	Settings    string
	Outputs     []*part.Writer
	Rejects     *part.Writer
	RejectLimit *pipeline.RejectLimit
	// Stop is closed if the pipeline is stopping, and then publishing goes on until
	// Abort is. Any other end of Run drops the open ranges, to be read again.
	Stop, Abort <-chan struct{}
	Log         *slog.Logger

	consumer   kafka.Consumer
	sink       inputs.Sink
	interval   time.Duration       // zero if none
	publishing *semaphore.Weighted // in bytes of rows
	dropping   atomic.Bool
	unsettled  atomic.Bool
	stuck      atomic.Pointer[error]
}

// Run implements inputs.Input.
func (r *Replica) Run(ctx context.Context, sink inputs.Sink) error {
	r.sink, r.interval, r.publishing = sink, r.shortestInterval(), semaphore.NewWeighted(publishingBytes)
	r.consumer.Input, r.consumer.Once, r.consumer.Land, r.consumer.Log = r.Input, r.Once, r.land, r.Log

	landing, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	reading, stopReading := context.WithCancel(landing)
	defer context.AfterFunc(ctx, func() {
		defer abort()
		var deadline <-chan time.Time
		aborted := r.Abort
		if !wake.Closed(r.Stop) {
			r.dropping.Store(true)
			deadline, aborted = time.After(settling), nil
		}
		stopReading()
		select {
		case <-deadline:
		case <-aborted:
		case <-landing.Done():
		}
	})()
	defer stopReading()

	err := r.consumer.Run(landing, reading.Done())
	if err == nil && r.unsettled.Load() {
		err = errors.New("some rows were not published in time; they are safe in Kafka, and the partition's next owner delivers them")
	}
	return err
}

func (r *Replica) shortestInterval() (shortest time.Duration) {
	triggered := false
	for _, w := range r.Outputs {
		rotation := w.Rotation()
		if triggered = triggered || rotation != (part.Rotation{}); rotation.Interval > 0 {
			shortest = min(cmp.Or(shortest, rotation.Interval), rotation.Interval)
		}
	}
	if !triggered && !r.Once {
		return usualInterval
	}
	return shortest
}

// land runs the partitions of one session side by side.
func (r *Replica) land(ctx context.Context, claims []*kafka.Claim) error {
	r.stuck.Store(nil)
	r.sweep(claims)
	group, ctx := errgroup.WithContext(ctx)
	for _, claim := range claims {
		if err := r.objection(claim); err != nil {
			r.Log.Error("stopped a partition", "error", err)
			r.stuck.Store(&err)
			claim.Release()
			continue
		}
		// A partition fills one range while the one before is published.
		closed := make(chan *span)
		group.Go(func() error {
			defer claim.Release()
			defer close(closed)
			return r.fill(ctx, claim, closed)
		})
		group.Go(func() error {
			for s := range closed {
				if err := s.settle(ctx); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	r.unsettled.Store(err != nil && wake.Closed(r.Stop))
	if stuck := r.stuck.Load(); err == nil && stuck != nil && r.Once {
		return *stuck
	}
	return err
}

func (r *Replica) sweep(claims []*kafka.Claim) {
	var sources []string
	for _, claim := range claims {
		sources = append(sources, claim.String())
	}
	for _, w := range r.Outputs {
		if err := w.SweepRanges(sources); err != nil {
			r.Log.Warn("cannot clear away work files", "error", err)
		}
	}
}

// objection says why a partition cannot be landed exactly once, if it cannot.
func (r *Replica) objection(claim *kafka.Claim) error {
	switch mark := claim.Mark; {
	case claim.Err != nil:
		return fmt.Errorf("%s: %w", claim, claim.Err)
	case mark.HasIntent() && mark.Intent.Settings != r.Settings:
		return fmt.Errorf("%s: offsets %d to %d were being published under other filter, map or output settings, and may have landed in part: "+
			"apply the earlier declarations until they have, or stop all replicas and reset the group to offset %[2]d, which may repeat those rows",
			claim, mark.Offset, mark.Intent.End-1)
	}
	return nil
}

// Lag implements inputs.Input. Kafka does not tell how many bytes wait.
func (*Replica) Lag() int64 { return 0 }

// LagRecords implements inputs.Counted.
func (r *Replica) LagRecords() int64 { return r.consumer.Lag() }

// Problem implements inputs.Troubled.
func (r *Replica) Problem() error {
	if stuck := r.stuck.Load(); stuck != nil {
		return *stuck
	}
	return r.consumer.Problem()
}
