// Package batch carries rows from an input to the outputs.
package batch

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"time"

	"kayak/internal/jsonrow"
	"kayak/internal/state"
)

const (
	// Size is how many bytes an input should put in a batch when it has that many.
	Size = 512 << 10
	// MaxRowBytes is the limit on one row, without its line ending.
	MaxRowBytes = 16 << 20
)

// Batch is a run of rows from one source. It has one owner at a time: the
// input until it is sent, and the pipeline from then on.
type Batch struct {
	Source string   // a path, "stdin" or a URL
	Start  Position // where in the source the batch begins
	// Request is set if the rows came by HTTP. It is good until Done is called.
	Request Request
	// Record is set if the rows came from Kafka. It describes that of a row.
	Record func(Row) Record

	// Data is ndjson: checked rows, each followed by one newline, and nothing else.
	Data    []byte
	Rows    []Row
	Rejects []Reject
	Gaps    []state.Gap
	// Messages is set if each row holds only a message of one line, and those
	// lines are still at hand. It is then all of them, each with its newline, at
	// its row's Offset.
	Messages []byte
	// Lazy lets a Decode that sets Messages leave Data empty, and set Write to
	// fill it. Whoever asks for that reads the rows only through Slice.
	Lazy  bool
	Write func(*Batch)

	// Filtered counts the rows that Rewrite has filtered out, and Shrunk the
	// bytes by which it has made good rows smaller, those included.
	Filtered, Shrunk int

	// Landed counts rows that the input has landed by itself.
	Landed state.Counts

	// Partitions holds, by address, the folders for each output that has
	// partition_by. It is set last, after all that can reject a row.
	Partitions map[string]Partitions

	// Whole marks a batch that a sender made. Rotation never splits it.
	Whole bool

	// Decode, if set, turns the source's bytes in Data into rows and rejects.
	// The pipeline decodes several batches at once and keeps their order.
	Decode func(*Batch)
	// Advance, if set, moves the cursors past the batch. The pipeline calls it
	// in the order of sending, from its own goroutine.
	Advance func(*state.Cursors)
	// Done, if set, is called once and must not block: with nil when the batch
	// is in a checkpoint, or else with the reason why it may not be. Setting it
	// brings the next checkpoint forward.
	Done func(error)

	// Outline asks Decode to outline the rows for Rewrite, if it can.
	Outline bool

	// Checker is for whoever checks the rows. It knows the layout of an earlier batch's.
	Checker jsonrow.Checker

	spare    []byte
	outlines []jsonrow.Outline // of the first Rows
}

// Request is what row expressions may see of an HTTP request.
type Request interface {
	Path() string
	// Headers has names in lower case, and no credential.
	Headers() map[string]string
}

// Record is what row expressions may see of a Kafka record.
type Record struct {
	Topic     string
	Partition int32
	Offset    int64
	Key       []byte
	Time      time.Time
}

// Partitions tells the folder of each row, for one output.
type Partitions struct {
	Folders []string // distinct, slash-separated and already escaped, such as day=2026-12-01/level=info
	Of      []uint32 // for each of Rows, an index into Folders
}

// Position is a place in a source.
type Position struct {
	Offset int64 // bytes before it
	Line   int64 // lines, or records, before it
}

// Row locates one row in Data and in the source.
type Row struct {
	End    uint32 // in Data, just past the row's newline
	Offset uint32 // in the source, from Start
	Line   uint32 // likewise
}

// Reject is a row that may reach no output.
type Reject struct {
	At     Position
	Reason string
	Bytes  []byte
	// Size is set if the row was too long to keep, and Bytes is only its head.
	Size int64
}

var pool = sync.Pool{New: func() any { return new(Batch) }}

// New returns an empty batch whose buffers may have served before.
func New(source string) *Batch {
	b := pool.Get().(*Batch)
	b.Source = source
	return b
}

// Release hands b's buffers back. Nothing may use b or its Data afterwards.
func (b *Batch) Release() {
	if max(cap(b.Data), cap(b.spare)) > 4*Size {
		return // one huge row must not pin its memory
	}
	*b = Batch{Data: b.Data[:0], Rows: b.Rows[:0], Checker: b.Checker, spare: b.spare[:0], outlines: b.outlines[:0]}
	pool.Put(b)
}

// Take returns Data and leaves it empty, for a Decode that writes rows anew.
// The bytes are good until the next Take or Release.
func (b *Batch) Take() []byte {
	taken := b.Data
	b.Data, b.spare = b.spare[:0], taken
	return taken
}

// EndRow ends the row that the caller has appended to Data, which began at
// offset and line, counted from Start.
func (b *Batch) EndRow(offset, line int) {
	b.Data = append(b.Data, '\n')
	b.Rows = append(b.Rows, Row{End: uint32(len(b.Data)), Offset: uint32(offset), Line: uint32(line)})
}

// Reject keeps a copy of a bad row that began at offset and line, counted from Start.
func (b *Batch) Reject(row []byte, offset, line int, reason string) {
	b.Rejects = append(b.Rejects, Reject{
		At:     Position{Offset: b.Start.Offset + int64(offset), Line: b.Start.Line + int64(line)},
		Reason: reason,
		Bytes:  bytes.Clone(row),
	})
}

// Counts says what has become of the batch's rows.
func (b *Batch) Counts() state.Counts {
	c := state.Counts{
		RowsIn: int64(len(b.Rows) + len(b.Rejects) + b.Filtered), BytesIn: int64(b.SliceLen(0, len(b.Rows)) + b.Shrunk),
		Rejected: int64(len(b.Rejects)), Filtered: int64(b.Filtered),
	}
	c.Add(b.Landed)
	return c
}

// Truncate keeps the first n of the rows and rejects, in the source's order.
func (b *Batch) Truncate(n int) {
	rows, rejects := 0, 0
	for range min(n, len(b.Rows)+len(b.Rejects)) {
		if rejects == len(b.Rejects) || rows < len(b.Rows) && b.Start.Line+int64(b.Rows[rows].Line) <= b.Rejects[rejects].At.Line {
			rows++
		} else {
			rejects++
		}
	}
	b.Data, b.Rows, b.Rejects, b.Messages = b.Slice(0, rows), b.Rows[:rows], b.Rejects[:rejects], nil
}

// Share returns a new batch with a copy of rows i to j, exclusive, and their folders.
func (b *Batch) Share(i, j int) *Batch {
	share := New(b.Source)
	share.Start, share.Data = b.Start, append(share.Data, b.Slice(i, j)...)
	for _, r := range b.Rows[i:j] {
		r.End -= b.begin(i)
		share.Rows = append(share.Rows, r)
	}
	share.Partitions = make(map[string]Partitions, len(b.Partitions))
	for output, p := range b.Partitions {
		share.Partitions[output] = Partitions{Folders: p.Folders, Of: p.Of[i:j]}
	}
	return share
}

// Slice returns rows i to j, exclusive, with their newlines.
func (b *Batch) Slice(i, j int) []byte {
	if b.Write != nil {
		b.Write(b)
		b.Write = nil
	}
	return b.Data[b.begin(i):b.begin(j)]
}

// SliceLen returns the length of that slice.
func (b *Batch) SliceLen(i, j int) int { return int(b.begin(j) - b.begin(i)) }

// SliceMessages returns the Messages of rows i to j, exclusive, of which there is at least one.
func (b *Batch) SliceMessages(i, j int) []byte {
	if j == len(b.Rows) {
		return b.Messages[b.Rows[i].Offset:]
	}
	return b.Messages[b.Rows[i].Offset:b.Rows[j].Offset]
}

func (b *Batch) begin(i int) uint32 {
	if i == 0 {
		return 0
	}
	return b.Rows[i-1].End
}

// Rewrite puts in the place of each row, given without its newline and perhaps
// with its outline, what edit returns for it. Nil filters the row out, and an
// error rejects it as it was.
func (b *Batch) Rewrite(edit func(row []byte, at Row, outline *jsonrow.Outline) ([]byte, error)) {
	data, rows, rejected := b.Data, b.Rows, len(b.Rejects)
	b.Data, b.Rows, b.Messages = data[:0], rows[:0], nil
	begin, inPlace := uint32(0), true
	for i, r := range rows {
		row := data[begin : r.End-1 : r.End-1]
		begin = r.End
		var outline *jsonrow.Outline
		if i < len(b.outlines) {
			outline = &b.outlines[i]
		}
		edited, err := edit(row, r, outline)
		switch {
		case err != nil:
			b.Reject(row, int(r.Offset), int(r.Line), err.Error())
		case edited == nil:
			b.Filtered++
			b.Shrunk += len(row) + 1
		default:
			if inPlace && len(b.Data)+len(edited) >= int(r.End) { // it would overwrite the next row
				b.Data, b.spare, inPlace = append(b.spare[:0], b.Data...), data, false
			}
			b.Shrunk += len(row) - len(edited)
			b.keep(edited, int(r.Offset), int(r.Line))
		}
	}
	b.outlines = b.outlines[:0]
	if 0 < rejected && rejected < len(b.Rejects) {
		slices.SortStableFunc(b.Rejects, func(x, y Reject) int { return cmp.Compare(x.At.Line, y.At.Line) })
	}
}

// keep adds a row. One that lies at the end of Data, as each does until
// something has been dropped, is in its place already.
func (b *Batch) keep(row []byte, offset, line int) {
	if n := len(b.Data); n < cap(b.Data) && &b.Data[:n+1][n] == &row[0] {
		b.Data = b.Data[:n+len(row)]
	} else {
		b.Data = append(b.Data, row...)
	}
	b.EndRow(offset, line)
}
