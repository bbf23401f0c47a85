package state

import (
	"encoding/json"
	"fmt"
	"time"
)

// markFormat stands apart from Version, so that replicas can be upgraded in turn.
const markFormat = 1

// Mark is the checkpoint of one Kafka partition. Replicas share no disk, so the
// consumer group keeps it: as a committed offset, and that commit's metadata.
type Mark struct {
	Format int `json:"kayak"`
	// Offset is that of the first record which may not have landed.
	Offset int64 `json:"-"`
	// Stamp is that of the intent or else of the last range that landed.
	Stamp  Stamp  `json:"stamp,omitzero"`
	Intent Intent `json:"intent,omitzero"`
}

// Stamp is what the names of a range's parts are made of.
type Stamp struct {
	ID       string    `json:"id"` // random
	Sequence int64     `json:"sequence"`
	Opened   time.Time `json:"opened"`
}

// Intent binds whoever owns the partition to publish the records from the
// mark's Offset up to End as one range, since some of its parts may exist.
type Intent struct {
	End int64 `json:"end"`
	// Settings is a hash of all that decides which rows go under which name.
	Settings string `json:"settings"`
}

// HasIntent reports whether a range is being published.
func (m Mark) HasIntent() bool { return m.Intent.End > m.Offset }

// Metadata returns the text to commit with the offset.
func (m Mark) Metadata() (string, error) {
	m.Format = markFormat
	text, err := json.Marshal(m)
	return string(text), err
}

// ParseMark reads a commit. That of any other consumer gives just its offset.
func ParseMark(offset int64, metadata string) (Mark, error) {
	var m Mark
	err := json.Unmarshal([]byte(metadata), &m)
	switch {
	case m.Format > markFormat:
		return m, newerError("the group's commit", m.Format, markFormat)
	case m.Format == 0:
		m = Mark{}
	case err != nil:
		return m, fmt.Errorf("read the group's commit: %w", err)
	}
	m.Offset = offset
	return m, nil
}
