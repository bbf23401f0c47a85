package part

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs"
	"kayak/outputs/file"
)

// Range is an output's share of a run of rows that any replica can read again:
// one part for each folder, named by a stamp alone. Whoever has the same rows and
// stamp makes the same names, so a name that is taken is done. No checkpoint has
// its parts, and none is visible before Publish.
type Range struct {
	w, parent *Writer
}

// NewRange returns an empty range of the source, which lands where w's parts do.
func (w *Writer) NewRange(source string, stamp state.Stamp) *Range {
	spec := w.spec
	spec.Rotation, spec.MaxOpenParts, spec.Detour, spec.stamp = Rotation{}, math.MaxInt, false, &stamp
	// Parts of one range share ids across replicas, and their work files must not.
	attempt := "-" + digest(source) + "-" + state.NewID()
	spec.Disk.Owner = spec.Group + attempt
	spec.Staging.Owner += attempt
	if _, onDisk := spec.Destination.(file.Destination); onDisk {
		spec.Destination = spec.Disk
	}
	env := outputs.Env{Changed: func() {}, Attempted: w.env.Attempted, Log: w.env.Log}
	return &Range{w: Resume(state.Output{Address: w.record.Address}, spec, env, stamp.Opened), parent: w}
}

// SweepRanges removes the work files that earlier owners of the sources have left.
func (w *Writer) SweepRanges(sources []string) error {
	if w.spec.Disk.Root == "" {
		return nil
	}
	ours := make(map[string]bool)
	for _, source := range sources {
		ours[digest(source)] = true
	}
	shared := w.spec.Disk
	shared.Owner = w.spec.Group
	return shared.Sweep(w.spec.Dir, func(id string) bool {
		source, _, _ := strings.Cut(id, "-")
		return !ours[source]
	})
}

// GroupOf returns the Spec.Group that all replicas of an output have.
func GroupOf(consumerGroup, output string) string { return digest(consumerGroup, output) }

// Rotation returns the triggers that close w's parts and ranges.
func (w *Writer) Rotation() Rotation { return w.spec.Rotation }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:10])
}

// Fit returns the end of the run of b's rows, from first on, that the range has
// room for, and whether it must close after them.
func (r *Range) Fit(b *batch.Batch, first int) (end int, full bool) {
	spec := &r.parent.spec
	partitions := batch.Partitions{Folders: []string{""}}
	if spec.Partitioned {
		partitions = b.Partitions[r.w.record.Address]
	}
	tallies, open := make([]state.Tally, len(partitions.Folders)), len(r.w.open)
	for row := first; row < len(b.Rows); row++ {
		var folder uint32
		if spec.Partitioned {
			folder = partitions.Of[row]
		}
		t := &tallies[folder]
		if t.Parts == 0 {
			if p := r.w.open[partitions.Folders[folder]]; p != nil {
				*t = p.Tally()
			} else if t.Parts, open = 1, open+1; open > max(1, spec.MaxOpenParts) {
				return row, true
			}
		}
		if t.Rows, t.Bytes = t.Rows+1, t.Bytes+int64(b.SliceLen(row, row+1)); spec.Rotation.Full(t.Rows, t.Bytes) {
			return row + 1, true
		}
	}
	return len(b.Rows), false
}

// Append adds all of b's rows.
func (r *Range) Append(b *batch.Batch, now time.Time) error { return r.w.Append(b, now) }

// Publish stores the parts, trying again after each failure until ctx ends.
func (r *Range) Publish(ctx context.Context) error {
	w := r.w
	r.parent.mu.Lock()
	w.record.Inferred = r.parent.record.Inferred
	r.parent.mu.Unlock()
	if err := w.Finish(true); err != nil {
		return err
	}
	commit := w.Prepare()
	if err := commit.Sync(); err != nil {
		return err
	}
	if err := commit.Saved(); err != nil {
		return err
	}
	// Damage needs no repair here, and loses nothing: the source still has the rows.
	switch err := w.drain(ctx, r.parent.setFailure); {
	case errors.Is(err, state.ErrNeedsRepair), len(w.gaps) > 0:
		return fmt.Errorf("a work file of %s %w", w.record.Address, ErrDisturbed)
	case w.publishable():
		return ctx.Err()
	}
	r.parent.credit(w.record)
	return nil
}

// credit counts what a range has published as w's own.
func (w *Writer) credit(record state.Output) {
	if record.Published.Parts == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.published(record.Published, record.Inferred)
}

// Close removes the range's work files, whether or not it was published.
func (r *Range) Close() {
	r.w.Close()
	done := r.w.done
	for _, p := range append(r.w.open.inOrder(), r.w.backlog.parts...) {
		done = append(done, p.Part)
	}
	r.w.release(done)
}
