package state

import (
	"encoding/json"
	"time"

	"kayak/internal/column"
)

// Checkpoint is all that a pipeline needs to carry on exactly once: every row
// before its cursors is in its parts, and no row after them is.
type Checkpoint struct {
	Pipeline string `json:"pipeline"`
	// Owner is random. It tells this pipeline's work in progress from that of
	// others that share a directory.
	Owner   string   `json:"owner"`
	Cursors Cursors  `json:"cursors"`
	Outputs []Output `json:"outputs,omitempty"`

	RowsIn   int64 `json:"rows_in"` // rejects included
	Rejected int64 `json:"rejected"`
	Gaps     []Gap `json:"gaps,omitempty"` // the latest few
}

// Gap reports rows that were destroyed before kayak could land them.
type Gap struct {
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	Reason string    `json:"reason"`
	// Bytes is how much is known to be lost. Zero means that nobody can tell
	// whether anything was.
	Bytes int64 `json:"bytes,omitempty"`
}

// Output is the record of one output. It outlives the output's declaration.
type Output struct {
	Address string `json:"address"` // such as output.s3.lake
	// Connection is the address of the connection last declared for it.
	Connection string `json:"connection,omitempty"`
	// Places are the directories that may hold its work in progress.
	Places []Place `json:"places,omitempty"`

	// Sequence and Opened are those of the newest part.
	Sequence int64     `json:"sequence"`
	Opened   time.Time `json:"opened,omitzero"`
	// Shared is set once another writer has taken one of its names.
	Shared bool `json:"shared,omitempty"`
	// Inferred holds the column types of earlier parts, in the encoder's terms.
	Inferred json.RawMessage `json:"inferred,omitempty"`

	Open   []Part `json:"open,omitempty"`
	Closed []Part `json:"closed,omitempty"` // not yet published, oldest first

	Published Tally `json:"published"`
}

// Place is a directory under a file connection's root.
type Place struct {
	Root string `json:"root"` // absolute
	Dir  string `json:"dir"`
}

// Tally counts parts and what they hold.
type Tally struct {
	Parts int64 `json:"parts"`
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes"` // before encoding
}

// Add counts p.
func (t *Tally) Add(p Part) {
	t.Parts++
	t.Rows += p.Rows
	t.Bytes += p.Bytes
}

// Backlog counts the closed parts that wait to be published.
func (o *Output) Backlog() (t Tally) {
	for _, p := range o.Closed {
		t.Add(p)
	}
	return t
}

// Part is one file or object in the making.
type Part struct {
	ID       string    `json:"id"` // random
	Dir      string    `json:"dir"`
	Sequence int64     `json:"sequence"`
	Opened   time.Time `json:"opened"`
	Naming   Naming    `json:"naming,omitempty"`
	Encoding Encoding  `json:"encoding"`

	// Root is set for a live part: one that is written in place under that
	// root. Any other part is staged in the state directory.
	Root string `json:"root,omitempty"`
	// Visible is set once a live part is known to have taken its name.
	Visible bool `json:"visible,omitempty"`

	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`         // of the rows, before encoding
	Size  int64  `json:"size"`          // of its file
	CRC   uint32 `json:"crc,omitempty"` // Castagnoli, of a staged file
}

// Live reports whether p is written in place.
func (p *Part) Live() bool { return p.Root != "" }

// Naming is the form of a part's name. It is in the checkpoint before the
// part takes the name.
type Naming string

// The forms of a name.
const (
	Undecided Naming = ""
	Plain     Naming = "plain"  // the opening time and the sequence number
	Unique    Naming = "unique" // and then the id
)

// Encoding is schema.Encoding as it stood when a part opened.
type Encoding struct {
	Format         string          `json:"format"`
	Compression    string          `json:"compression,omitempty"`
	Columns        []column.Column `json:"columns,omitempty"`
	Delimiter      string          `json:"delimiter,omitempty"`
	HasHeader      bool            `json:"header,omitempty"`
	EscapeFormulas bool            `json:"escape_formulas,omitempty"`
}
