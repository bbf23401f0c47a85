package state

import "time"

// Progress is all that it takes to carry on decoding a source. Nothing changes
// what its slices and pointers hold, so a copy is a snapshot.
type Progress struct {
	Offset int64 `json:"offset"`         // in the content, once decompressed
	Line   int64 `json:"line,omitempty"` // lines, or Parquet rows, before Offset
	// Charset is the one that a byte-order mark named.
	Charset string `json:"charset,omitempty"`
	// EndsInCR is set if lines end in CR alone.
	EndsInCR bool `json:"ends_in_cr,omitempty"`
	// Unended is set if the last line was taken without its newline.
	Unended bool `json:"unended,omitempty"`
	// Skip is set while Offset lies inside something too long to keep.
	Skip *Skip `json:"skip,omitempty"`

	Header    []string `json:"header,omitempty"`    // csv
	Delimiter string   `json:"delimiter,omitempty"` // csv, if not just as declared
	InArray   bool     `json:"in_array,omitempty"`  // json
	After     string   `json:"after,omitempty"`     // json: the bracket or comma before Offset, if any

	// Lines and Events hold, by stream, the text before Offset that waits for
	// its end: lines that a container runtime split, and multiline events.
	Lines  []Pending `json:"lines,omitempty"`
	Events []Pending `json:"events,omitempty"`
}

// Skip is a reject in the making.
type Skip struct {
	Offset  int64   `json:"offset"`
	Line    int64   `json:"line,omitempty"`
	Head    []byte  `json:"head,omitempty"`
	Hole    bool    `json:"hole,omitempty"` // a run of NUL bytes
	Nesting Nesting `json:"nesting,omitzero"`
}

// Nesting is a place inside a JSON value.
type Nesting struct {
	Depth    int  `json:"depth,omitempty"`
	InString bool `json:"in_string,omitempty"`
	Escaped  bool `json:"escaped,omitempty"`
}

// Pending is a row in the making.
type Pending struct {
	Offset int64  `json:"offset"`
	Line   int64  `json:"line,omitempty"`
	Stream string `json:"stream,omitempty"`
	Time   []byte `json:"time,omitempty"`
	Attrs  []byte `json:"attrs,omitempty"` // a JSON object
	Text   []byte `json:"text,omitempty"`
	// Size is set if the text grew too long, and Text is only its head.
	Size int64 `json:"size,omitempty"`
	// Due is when an event has waited long enough for more lines.
	Due time.Time `json:"-"`
}

// HasPending reports whether something before Offset has yet to become a row
// or a reject.
func (p *Progress) HasPending() bool { return len(p.Lines)+len(p.Events) > 0 || p.Skip != nil }
