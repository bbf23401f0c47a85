package preview

import (
	"context"
	"path"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs/format"
	"kayak/outputs/part"
	"kayak/schema"
)

// Output is how the rows would land in one output.
type Output struct {
	Address string          `json:"address"`
	Columns []format.Column `json:"columns"`
	Keys    []Key           `json:"keys"`
}

// Key is a file or an object, named from its connection's root or bucket.
type Key struct {
	Key  string `json:"key"`
	Rows []int  `json:"rows"` // places among the pipeline's Rows, from 1

	bytes int64
}

func describe(ctx context.Context, o schema.Output, record state.Output, batches []*batch.Batch) (out Output, err error) {
	out = Output{Address: o.Header().Address(), Keys: keys(o, record, batches)}
	var rows []byte
	for _, b := range batches {
		rows = append(rows, b.Data...)
	}
	out.Columns, err = format.Columns(ctx, state.Encoding(o.Encodes()), rows, record.Inferred)
	return out, err
}

// keys deals the rows to parts as if they all came now.
func keys(o schema.Output, record state.Output, batches []*batch.Batch) []Key {
	_, dir := o.Target()
	stamp, now := state.Stamp{Sequence: record.Sequence, Opened: record.Opened}, time.Now()
	name := func(string) string { return dir }
	var rotation part.Rotation
	if parts := schema.PartsOf(o); parts != nil {
		rotation = part.NewRotation(parts.Rotate)
		name = func(folder string) string {
			stamp = part.NextStamp(stamp, now)
			return path.Join(dir, folder, part.PlainName(stamp, format.Extension(state.Encoding(o.Encodes()))))
		}
	}

	all, open, n := []Key{}, map[string]int{}, 0
	for _, b := range batches {
		partitions, partitioned := b.Partitions[o.Header().Address()]
		for row := range b.Rows {
			folder := ""
			if partitioned {
				folder = partitions.Folders[partitions.Of[row]]
			}
			i, isOpen := open[folder]
			if !isOpen || rotation.Full(int64(len(all[i].Rows)), all[i].bytes) {
				i, open[folder], all = len(all), len(all), append(all, Key{Key: name(folder)})
			}
			n++
			all[i].Rows, all[i].bytes = append(all[i].Rows, n), all[i].bytes+int64(b.SliceLen(row, row+1))
		}
	}
	return all
}

func (o Output) redacted(redact func(string) string) Output {
	for i, k := range o.Keys {
		o.Keys[i].Key = redact(k.Key)
	}
	for i, c := range o.Columns {
		o.Columns[i] = format.Column{Name: redact(c.Name), Type: redact(c.Type)}
	}
	return o
}
