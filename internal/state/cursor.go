package state

import "maps"

// Cursors is how far a pipeline has read each of its sources.
type Cursors struct {
	Files map[uint64]FileCursor `json:"files,omitempty"`
	Keys  KeysCursor            `json:"keys,omitzero"`
}

// FileCursor is a file's identity and how much of it has been read.
type FileCursor struct {
	Path   string `json:"path"`
	Offset int64  `json:"offset"`
}

// Clone returns a copy that later changes to c do not reach.
func (c Cursors) Clone() Cursors {
	c.Files = maps.Clone(c.Files)
	return c
}
