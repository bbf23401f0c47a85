package state

import (
	"encoding/json"
	"reflect"
	"slices"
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
	// Places are the directories that may hold its work in progress.
	Places []Place `json:"places,omitempty"`

	Counts
	Gaps []Gap `json:"gaps,omitempty"` // the latest few
	// LostBytes and LostRecords are the sums over all gaps ever.
	LostBytes   int64 `json:"lost_bytes,omitempty"`
	LostRecords int64 `json:"lost_records,omitempty"`
}

// Counts says what has become of some rows.
type Counts struct {
	RowsIn   int64 `json:"rows_in"`  // rejected and filtered ones included
	BytesIn  int64 `json:"bytes_in"` // of the good rows
	Rejected int64 `json:"rejected"`
	Filtered int64 `json:"filtered,omitempty"`
}

// Add counts more rows.
func (c *Counts) Add(more Counts) {
	c.RowsIn += more.RowsIn
	c.BytesIn += more.BytesIn
	c.Rejected += more.Rejected
	c.Filtered += more.Filtered
}

// AddGap records a gap.
func (c *Checkpoint) AddGap(gap Gap) {
	const kept = 20
	// A new slice each time, since clones share the old one.
	c.Gaps = slices.Concat(c.Gaps[max(0, len(c.Gaps)+1-kept):], []Gap{gap})
	c.LostBytes += gap.Bytes
	c.LostRecords += gap.Records
}

// Clone returns a copy that moving c's cursors and counts does not change.
func (c *Checkpoint) Clone() *Checkpoint {
	clone := *c
	clone.Cursors = c.Cursors.Clone()
	return &clone
}

// Gap reports rows that were destroyed before kayak could land them.
type Gap struct {
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	Reason string    `json:"reason"`
	// Bytes, or for Kafka Records, is how much is known to be lost. Zero means
	// that nobody can tell whether anything was.
	Bytes   int64 `json:"bytes,omitempty"`
	Records int64 `json:"records,omitempty"`
}

// Output is the record of one output. It outlives the output's declaration.
type Output struct {
	Address string `json:"address"` // such as output.s3.lake
	// Connection is the address of the connection last declared for it.
	Connection string `json:"connection,omitempty"`
	// Storage is as last declared, so that a backlog outlives its output encrypted.
	Storage Storage `json:"storage,omitzero"`
	// Stranded is set while that connection is not declared.
	Stranded bool `json:"stranded,omitempty"`

	// Sequence and Opened are those of the newest part.
	Sequence int64     `json:"sequence"`
	Opened   time.Time `json:"opened,omitzero"`
	// Shared is the connection and directory, if any, where another writer
	// has taken one of its names.
	Shared string `json:"shared,omitempty"`
	// Inferred holds the column types of earlier parts, in the encoder's terms.
	Inferred json.RawMessage `json:"inferred,omitempty"`

	Open   []Part `json:"open,omitempty"`
	Closed []Part `json:"closed,omitempty"` // not yet published, oldest first

	Published Tally `json:"published"`

	// Rolled is the time in the name of a rolling_file's newest backup.
	Rolled time.Time `json:"rolled,omitzero"`
	// Single is set for a single_file output.
	Single Single `json:"single,omitzero"`
}

// Storage is schema.Storage.
type Storage struct {
	Class      string `json:"class,omitempty"`
	Encryption string `json:"encryption,omitempty"`
	KMSKeyID   string `json:"kms_key_id,omitempty"`
}

// RejectsAddress is the Address of the output that takes a pipeline's rejects.
const RejectsAddress = "rejects"

// Single is the record of the one part that a single_file output makes of one
// reading of its inputs.
type Single struct {
	Run     string `json:"run"`               // tells that reading from others
	Rejects int64  `json:"rejects,omitempty"` // rows that the part lacks
	Gaps    int64  `json:"gaps,omitempty"`
	// Refusal says why the part was dropped at the end of that reading, if it was.
	Refusal string `json:"refusal,omitempty"`
}

// Output returns the record of the output at address, which is empty if that
// has never run.
func (c *Checkpoint) Output(address string) Output {
	for _, o := range c.Outputs {
		if o.Address == address {
			return o
		}
	}
	return Output{Address: address}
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

// Add adds other to t.
func (t *Tally) Add(other Tally) {
	t.Parts += other.Parts
	t.Rows += other.Rows
	t.Bytes += other.Bytes
}

// Backlog counts the closed parts that wait to be published.
func (o *Output) Backlog() (t Tally) {
	for _, p := range o.Closed {
		t.Add(p.Tally())
	}
	return t
}

// Waiting counts the parts, open or closed, whose rows no reader can see yet.
func (o *Output) Waiting() (t Tally) {
	for _, p := range slices.Concat(o.Open, o.Closed) {
		if !p.Visible {
			t.Add(p.Tally())
		}
	}
	return t
}

// Landed counts the parts, open or published, whose rows a reader can see.
func (o *Output) Landed() Tally {
	t := o.Published
	for _, p := range slices.Concat(o.Open, o.Closed) {
		if p.Visible {
			t.Add(p.Tally())
		}
	}
	return t
}

// Part is one file or object in the making.
type Part struct {
	ID       string    `json:"id"` // random
	Dir      string    `json:"dir"`
	Folder   string    `json:"folder,omitempty"` // of its partition, under Dir
	Sequence int64     `json:"sequence"`
	Opened   time.Time `json:"opened"`
	Naming   Naming    `json:"naming,omitempty"`
	Encoding Encoding  `json:"encoding"`
	// Name is set for a part with a fixed name: a single_file if it is staged,
	// and a rolling_file if it is live.
	Name string `json:"name,omitempty"`
	// Rolled is set for a rolling_file that is to become the backup of that time.
	Rolled time.Time `json:"rolled,omitzero"`

	// Root is set for a live part: one that is written in place under that
	// root. Any other part is staged in the state directory.
	Root string `json:"root,omitempty"`
	// Encoded is set for a staged part whose file holds no ndjson, but the bytes
	// of its format up to their tail.
	Encoded bool `json:"encoded,omitempty"`
	// Visible is set once a live part is known to have taken its name.
	Visible bool `json:"visible,omitempty"`

	Rows  int64  `json:"rows"`
	Bytes int64  `json:"bytes"`         // of the rows, before encoding
	Size  int64  `json:"size"`          // of its file
	CRC   uint32 `json:"crc,omitempty"` // Castagnoli, of a staged file or a live one's first KiB
}

// Tally counts p.
func (p *Part) Tally() Tally { return Tally{Parts: 1, Rows: p.Rows, Bytes: p.Bytes} }

// Live reports whether p is written in place.
func (p *Part) Live() bool { return p.Root != "" }

// Rolling reports whether p is a rolling_file.
func (p *Part) Rolling() bool { return p.Live() && p.Name != "" }

// Single reports whether p is a single_file.
func (p *Part) Single() bool { return !p.Live() && p.Name != "" }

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

// Equal reports whether e and other make the same bytes.
func (e Encoding) Equal(other Encoding) bool {
	sameColumns := slices.Equal(e.Columns, other.Columns)
	e.Columns, other.Columns = nil, nil
	return sameColumns && reflect.DeepEqual(e, other)
}
