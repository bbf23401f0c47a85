package program

import (
	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/rowexpr"
	"kayak/internal/rowexpr/hive"
)

// Partitioning gives each row a folder in one output.
type Partitioning struct {
	Output string // its address
	Layout hive.Layout
	Values []rowexpr.Expr // one for each level of Layout
}

func (p Partitioning) addTo(w *worker) {
	f := &folders{output: p.Output}
	w.folders = append(w.folders, f)
	for level, expr := range p.Values {
		value := w.reader().Compile(expr)
		var text []byte
		w.stages = append(w.stages, func(row []byte) ([]byte, error) {
			v, err := value()
			switch {
			case err != nil:
				return nil, err
			case v[0] == '{' || v[0] == '[':
				return nil, expr.Errorf("a partition's value must be a string, a number or a bool, and is %s", describe(v))
			case v[0] == 'n':
				v = nil
			case v[0] == '"':
				text = jsonrow.AppendText(text[:0], v)
				v = text
			}
			if level == 0 {
				f.next = f.next[:0]
			}
			f.next = p.Layout.Append(f.next, level, v)
			return row, nil
		})
	}
}

// folders gathers those of one batch in one output.
type folders struct {
	batch.Partitions
	output  string
	next    []byte // the folder of the row at hand
	indexes map[string]uint32
}

// commit records the folder of a row that has passed every stage.
func (f *folders) commit() {
	if n := len(f.Of); n > 0 && f.Folders[f.Of[n-1]] == string(f.next) {
		f.Of = append(f.Of, f.Of[n-1])
		return
	}
	i, seen := f.indexes[string(f.next)]
	if !seen {
		if f.indexes == nil {
			f.indexes = map[string]uint32{}
		}
		i, f.Folders = uint32(len(f.Folders)), append(f.Folders, string(f.next))
		f.indexes[f.Folders[i]] = i
	}
	f.Of = append(f.Of, i)
}

// take hands over what has been gathered, and makes room for as much again.
func (f *folders) take() batch.Partitions {
	taken := f.Partitions
	f.Partitions, f.indexes = batch.Partitions{Of: make([]uint32, 0, len(taken.Of)*9/8)}, nil
	return taken
}
