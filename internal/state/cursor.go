package state

import (
	"maps"
	"slices"
)

// Cursors is how far a pipeline has read each of its sources.
type Cursors struct {
	Files map[uint64]FileCursor `json:"files,omitempty"`
	// Globs are those that have been searched at least once, and Run is the
	// start of kayak that searched last.
	Globs []string     `json:"globs,omitempty"`
	Run   string       `json:"run,omitempty"`
	Keys  KeysCursor   `json:"keys,omitzero"`
	Stdin StreamCursor `json:"stdin,omitzero"`
}

// StreamCursor is a place in a stream that only one process can read.
type StreamCursor struct {
	Stream string `json:"stream"` // random
	Progress
}

// FileCursor is a file's identity and how much of it has been read. Its times
// are nanoseconds since 1970.
type FileCursor struct {
	// Origin is the path at which a glob matched the file, or the one whose
	// content it carries on. Path is where it last was, free of links.
	Origin string `json:"origin"`
	Path   string `json:"path"`
	// Rotated is set once it has made way for a newer file.
	Rotated bool `json:"rotated,omitempty"`

	// Device numbers change across reboots, so none is kept.
	Inode   uint64      `json:"inode"`
	Born    int64       `json:"born,omitempty"` // if the file system tells
	Content Fingerprint `json:"content,omitzero"`

	// Size and Modified are as last seen, and Unread is what is left of Size.
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
	Unread   int64 `json:"unread,omitempty"`
	// Packed marks a compressed or a Parquet file, in which Offset is no place on disk.
	Packed bool `json:"packed,omitempty"`
	// Refused is set while an error in the whole file keeps it from being read.
	Refused bool `json:"refused,omitempty"`

	Progress
	// SkipTo is an offset before which rows are passed over.
	SkipTo int64 `json:"skip_to,omitempty"`

	Since int64 `json:"since"`          // when it was first seen
	Gone  int64 `json:"gone,omitempty"` // when it was found to be no more
}

// Fingerprint recognises the first Length bytes of some content by checksums
// of their first line, their head and their tail.
type Fingerprint struct {
	Length      int64  `json:"length"`
	FirstLength int    `json:"first_length"`
	First       uint32 `json:"first"`
	Head        uint32 `json:"head"`
	Tail        uint32 `json:"tail"`
}

// Clone returns a copy that later changes to c do not reach.
func (c Cursors) Clone() Cursors {
	c.Files = maps.Clone(c.Files)
	c.Globs = slices.Clone(c.Globs)
	return c
}
