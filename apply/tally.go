package apply

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"kayak/internal/state"
)

// tally follows a pipeline's checkpoints through this process, across restarts
// and edits.
type tally struct {
	mu          sync.Mutex
	first, last *state.Checkpoint
}

func (t *tally) observe(c *state.Checkpoint) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.last = c; t.first == nil {
		t.first = c
	}
}

func (t *tally) started() bool { return t.checkpoint() != nil }

// checkpoint returns the latest, or nil.
func (t *tally) checkpoint() *state.Checkpoint {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.last
}

// addTo counts what the pipeline has done in this process.
func (t *tally) addTo(s *Summary, dir state.Dir) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.first == nil {
		return
	}
	rejected := t.last.Rejected - t.first.Rejected
	s.Filtered += t.last.Filtered - t.first.Filtered
	s.Rows += t.last.RowsIn - t.first.RowsIn - rejected
	s.Bytes += t.last.BytesIn - t.first.BytesIn
	s.Parts += published(t.last) - published(t.first)
	if s.Rejected += rejected; rejected > 0 {
		s.RejectDirs = append(s.RejectDirs, dir.Rejects(t.last.Pipeline))
	}
}

func published(c *state.Checkpoint) (parts int64) {
	for _, o := range c.Outputs {
		if o.Address != state.RejectsAddress {
			parts += o.Published.Parts
		}
	}
	return parts
}

// losses returns an error if rows are known to have been lost in this process.
func (t *tally) losses() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lost string
	switch {
	case t.first == nil:
		return nil
	case t.last.LostBytes > t.first.LostBytes:
		lost = humanize.Bytes(uint64(t.last.LostBytes-t.first.LostBytes)) + " of rows"
	case t.last.LostRecords > t.first.LostRecords:
		lost = fmt.Sprintf("up to %d records", t.last.LostRecords-t.first.LostRecords)
	default:
		return nil
	}
	errs := []error{fmt.Errorf("%s were destroyed by something else", lost)}
	for _, gap := range slices.Backward(t.last.Gaps) {
		if gap.Bytes+gap.Records > 0 {
			errs = append(errs, fmt.Errorf("%s: %s", gap.Source, gap.Reason))
			break
		}
	}
	return errors.Join(errs...)
}
