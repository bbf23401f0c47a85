package kafka

import (
	"bytes"
	"sort"

	"github.com/twmb/franz-go/pkg/kgo"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
)

// decode returns a row or a reject for each record that has a value. A row's
// offset and its line are both the record's offset.
func decode(p Partition, first int64, records []*kgo.Record) *batch.Batch {
	b := batch.New(p.String())
	b.Start = batch.Position{Offset: first, Line: first}
	b.Record = func(row batch.Row) batch.Record {
		offset := first + int64(row.Offset)
		r := records[sort.Search(len(records), func(i int) bool { return records[i].Offset >= offset })]
		return batch.Record{Topic: r.Topic, Partition: r.Partition, Offset: offset, Key: r.Key, Time: r.Timestamp}
	}
	for _, r := range records {
		value := bytes.Trim(r.Value, " \t\r\n")
		if len(value) == 0 || r.Attrs.IsControl() {
			continue
		}
		at := int(r.Offset - first)
		if row, err := appendRow(b, value); err != nil {
			b.Reject(r.Value, at, at, err.Error())
		} else {
			b.Data = row
			b.EndRow(at, at)
		}
	}
	return b
}

// appendRow returns b.Data and value as one checked line, without its newline.
func appendRow(b *batch.Batch, value []byte) ([]byte, error) {
	if len(value) > batch.MaxRowBytes {
		return nil, batch.ErrTooLong
	}
	if bytes.IndexByte(value, '\n') >= 0 {
		return jsonrow.AppendCompact(b.Data, value)
	}
	line := append(append(b.Data, value...), '\n')
	_, err := b.Checker.Line(line[len(b.Data):], nil)
	return line[:len(line)-1], err
}
