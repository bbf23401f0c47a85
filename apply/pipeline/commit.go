package pipeline

import (
	"time"

	"golang.org/x/sync/errgroup"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs"
)

// Unless somebody waits for it, a commit starts when the oldest unrecorded
// batch is this old, or this many bytes are unrecorded. The disk then empties its
// own cache while reading goes on, and the last sync is a short one.
const (
	commitAfter = 200 * time.Millisecond
	commitBytes = 8 << 20
)

// restPerEntry is the pause after a commit, for each cursor and part that it
// recorded, so that saving a large checkpoint over and over does not take a
// core. A sender that waits cuts it short.
const restPerEntry = 50 * time.Microsecond

// committer decides when to commit, and runs one commit at a time.
type committer struct {
	*Pipeline
	running bool
	result  chan error // of the running commit
	rested  time.Time

	// What has happened since the last commit began.
	urgent  bool
	oldest  time.Time
	bytes   int
	waiting []func(error)
}

func (c *committer) add(b *batch.Batch) {
	if c.oldest.IsZero() {
		c.oldest = time.Now()
	}
	c.bytes += b.SliceLen(0, len(b.Rows))
	if b.Done != nil {
		c.waiting = append(c.waiting, b.Done)
	}
	c.urgent = c.urgent || b.Done != nil || c.bytes >= commitBytes
}

// poll starts a commit if one is due. Otherwise it returns when one will be,
// or the zero time.
func (c *committer) poll() time.Time {
	if c.running || !c.urgent && c.oldest.IsZero() {
		return time.Time{}
	}
	due := c.rested
	if !c.urgent {
		due = c.oldest.Add(commitAfter)
	}
	if len(c.waiting) == 0 && time.Now().Before(due) {
		return due
	}
	c.start()
	return time.Time{}
}

// start takes a snapshot, between two batches, and commits it in the background.
func (c *committer) start() {
	shares := make([]outputs.Commit, len(c.writers))
	records := make([]state.Output, len(c.writers))
	entries := len(c.Checkpoint.Cursors.Files)
	for i, w := range c.writers {
		shares[i] = w.Prepare()
		records[i] = shares[i].Record
		entries += len(records[i].Open) + len(records[i].Closed)
		c.report(shares[i].Gaps)
	}
	c.rested = time.Now().Add(min(time.Duration(entries)*restPerEntry, commitAfter))
	c.Checkpoint.Outputs = records
	snapshot, waiting := c.Checkpoint.Clone(), c.waiting
	c.running, c.urgent, c.oldest, c.bytes, c.waiting = true, false, time.Time{}, 0, nil
	go func() { c.result <- c.commit(snapshot, shares, waiting) }()
}

// commit is the order that exactly-once rests on: sync the rows, save the
// checkpoint that describes them, and only then act on it and acknowledge.
func (c *committer) commit(snapshot *state.Checkpoint, shares []outputs.Commit, waiting []func(error)) error {
	var syncs errgroup.Group
	for _, share := range shares {
		syncs.Go(share.Sync)
	}
	for _, input := range c.Inputs {
		if syncer, ok := input.(inputs.Syncer); ok {
			syncs.Go(syncer.Sync)
		}
	}
	err := syncs.Wait()
	if err == nil {
		err = c.State.Save(snapshot)
	}
	// The rows are safe from here on, whatever else fails.
	defer settle(waiting, err)
	if err != nil {
		return err
	}
	c.Observe(snapshot)
	for _, share := range shares {
		if err := share.Saved(); err != nil {
			return err
		}
	}
	return nil
}

// flush commits until nothing is left unrecorded.
func (c *committer) flush() error {
	for {
		if c.running {
			c.running = false
			if err := <-c.result; err != nil {
				return err
			}
		}
		select {
		case <-c.Changed:
		default:
			if !c.urgent && c.oldest.IsZero() {
				return nil
			}
		}
		c.start()
	}
}

// abandon waits for the running commit, and gives up on what came after it.
func (c *committer) abandon(reason error) {
	if c.running {
		<-c.result //nolint:errcheck // the commit has told its own senders
	}
	settle(c.waiting, reason)
}

func settle(waiting []func(error), err error) {
	for _, done := range waiting {
		done(err)
	}
}
