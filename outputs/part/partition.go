package part

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"kayak/internal/batch"
)

// openParts holds a writer's open parts by folder. Without partitions there is
// at most one, under the empty name.
type openParts map[string]*part

func byUse(a, b *part) int { return cmp.Compare(a.used, b.used) }

// inOrder returns them all, the least recently used first.
func (o openParts) inOrder() []*part { return slices.SortedFunc(maps.Values(o), byUse) }

// use makes p an open part, and the most recently used.
func (w *Writer) use(p *part) {
	w.uses++
	p.used, w.open[p.Folder] = w.uses, p
}

// makeRoom closes the least recently used part if no further one may open.
func (w *Writer) makeRoom() {
	if len(w.open) >= max(1, w.spec.MaxOpenParts) {
		w.close(slices.MinFunc(slices.Collect(maps.Values(w.open)), byUse))
	}
}

// folders yields each folder of b once, with its rows in their order, so that
// rows which alternate among many folders do not make a part each. Folders
// with an open part come first, before any is closed to make room.
func (w *Writer) folders(b *batch.Batch) iter.Seq2[string, *batch.Batch] {
	return func(yield func(string, *batch.Batch) bool) {
		if !w.spec.Partitioned || len(b.Rows) == 0 {
			yield("", b)
			return
		}
		partitions := b.Partitions[w.record.Address]
		if len(partitions.Folders) == 1 {
			yield(partitions.Folders[0], b)
			return
		}
		var open, fresh []int
		for i, folder := range partitions.Folders {
			if w.open[folder] != nil {
				open = append(open, i)
			} else {
				fresh = append(fresh, i)
			}
		}
		first, next := chain(partitions)
		share := batch.New(b.Source)
		defer share.Release()
		for _, i := range append(open, fresh...) {
			share.Data, share.Rows, share.Whole = share.Data[:0], share.Rows[:0], b.Whole
			for row := first[i]; row >= 0; row = next[row] {
				share.Data = append(share.Data, b.Slice(row, row+1)...)
				share.Rows = append(share.Rows, batch.Row{End: uint32(len(share.Data))})
			}
			if !yield(partitions.Folders[i], share) {
				return
			}
		}
	}
}

// chain returns the first row of each folder, and for each row the next in its
// folder. Where there is none, it has -1.
func chain(p batch.Partitions) (first, next []int) {
	first, next = slices.Repeat([]int{-1}, len(p.Folders)), make([]int, len(p.Of))
	for row, folder := range slices.Backward(p.Of) {
		first[folder], next[row] = row, first[folder]
	}
	return first, next
}
