// Package parquet reads the records of a Parquet file as rows of JSON.
//
// It holds one page and one dictionary of each column at a time. It walks the
// pages itself, with parquet-go's structures and decoders, since that library's
// page reader allocates whatever a damaged size asks for.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"kayak/internal/batch"
)

// Reader reads a file's records in order. It needs no closing.
type Reader struct {
	groups []rowGroup // not yet begun
	left   int64      // records in the current group
	root   *node
	row    row
	err    error // ends all reading
}

// Open reads the footer of the file of the given size in r.
func Open(r io.ReaderAt, size int64) (reader *Reader, err error) {
	defer catch(&err)
	f := &file{r: r, size: size}
	footer := f.readFooter()
	root := buildTree(f, footer.Schema)
	footer.check(len(root.columns))
	return &Reader{groups: footer.RowGroups, root: root}, nil
}

// Skip passes over the next records. Whole row groups are not even read.
func (r *Reader) Skip(rows int64) error {
	if r.err == nil {
		r.err = r.skip(rows)
	}
	return r.err
}

func (r *Reader) skip(rows int64) (err error) {
	defer catch(&err)
	var scratch []byte
	for rows > 0 {
		switch {
		case r.left > 0:
			scratch = r.next(scratch[:0])
			rows--
		case len(r.groups) == 0:
			return errors.New("the Parquet file has fewer records than were read from it before")
		case r.groups[0].NumRows <= rows:
			rows -= r.groups[0].NumRows
			r.groups = r.groups[1:]
		default:
			r.beginGroup()
		}
	}
	return nil
}

// Read appends about batch.Size bytes of rows to b, numbering their lines from
// 0, and returns how many records it took, rejects included. It returns either
// records or an error, which is io.EOF at the end.
func (r *Reader) Read(b *batch.Batch) (rows int, err error) {
	if r.err == nil {
		r.err = r.read(b, &rows)
	}
	if rows > 0 {
		return rows, nil
	}
	return 0, r.err
}

func (r *Reader) read(b *batch.Batch, rows *int) (err error) {
	defer catch(&err)
	for size := 0; size < batch.Size; *rows++ {
		for r.left == 0 {
			if len(r.groups) == 0 {
				return io.EOF
			}
			r.beginGroup()
		}
		start := len(b.Data)
		data := r.next(b.Data)
		size += len(data) - start
		if r.row.problem == "" {
			b.Data = data
			b.EndRow(0, *rows)
			continue
		}
		b.Reject(data[start:], 0, *rows, r.row.problem)
		if r.row.dropped > 0 {
			b.Rejects[len(b.Rejects)-1].Size = int64(len(data)-start) + r.row.dropped
		}
	}
	return nil
}

// next appends the next record of the current group.
func (r *Reader) next(dst []byte) []byte {
	dst = r.row.append(dst, r.root)
	if r.left--; r.left == 0 {
		for _, c := range r.root.columns {
			c.require(c.ended, "it has more values than the row group has records")
		}
	}
	return dst
}

// beginGroup loads each column's first page on all cores. Many writers make
// only the one.
func (r *Reader) beginGroup() {
	group := r.groups[0]
	r.groups, r.left = r.groups[1:], group.NumRows
	if r.left == 0 {
		return
	}
	var loaders errgroup.Group
	loaders.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range r.root.columns {
		loaders.Go(func() (err error) {
			defer catch(&err)
			c.begin(group.Columns[i].Meta)
			return nil
		})
	}
	if err := loaders.Wait(); err != nil {
		fail(err)
	}
}

// failure carries an error up from the loops that run for each value, which
// would be much slower for returning one.
type failure struct{ err error }

func fail(err error) { panic(failure{err}) }

func damaged(cause string) error {
	return fmt.Errorf("the Parquet file is damaged (%s); copy or write it again", cause)
}

// catch, deferred, turns a failure into *err. The decoders of parquet-go panic
// on some damage, so any other panic is taken for that.
func catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case failure:
		*err = p.err
	default:
		*err = damaged(fmt.Sprint(p))
	}
}
