package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kayak/internal/batch"
	"kayak/internal/state"
)

// window is a stretch of a source, as UTF-8, in a batch's Data.
type window struct {
	data   []byte
	offset int64 // in the source
	first  bool  // it starts the source
	last   bool  // a wider one would hold no more
	end    End   // Open unless last
	origin *origin
}

var byteOrderMarks = map[string]string{"\xef\xbb\xbf": "utf-8", "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be"}

func charset(name string) (encoding.Encoding, error) {
	e, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("unknown encoding %q: use a name such as utf-8, utf-16le or windows-1252", name)
	}
	if e == unicode.UTF8 {
		return nil, nil // its decoder would hide bad bytes, which must be rejects
	}
	return e, nil
}

func (d *Decoder) read(b *batch.Batch, src Source, p *state.Progress, size int, end End) (*window, error) {
	size = int(max(0, min(int64(size), src.Size()-p.Offset)))
	b.Data = slices.Grow(b.Data[:0], size+1)[:size] // with room for a missing newline
	n, err := src.ReadAt(b.Data, p.Offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	b.Data = b.Data[:n]
	w := &window{offset: p.Offset, first: p.Offset == 0, last: n < size || p.Offset+int64(n) >= src.Size()}
	if w.last {
		w.end = end
	}
	if w.first {
		p.Charset = ""
		for mark, name := range byteOrderMarks {
			if bytes.HasPrefix(b.Data, []byte(mark)) {
				b.Data, p.Charset, w.offset = slices.Delete(b.Data, 0, len(mark)), name, int64(len(mark))
			}
		}
	}
	from := d.charset
	if p.Charset != "" {
		if from, err = charset(p.Charset); err != nil {
			return nil, err
		}
	}
	if from != nil {
		w.origin = &origin{raw: bytes.Clone(b.Data), decoder: from.NewDecoder()}
		const growth = 3 // at most, from any character set to UTF-8
		b.Data = slices.Grow(b.Data[:0], growth*n+1)[:growth*n]
		// The error says only that the window ends inside a character.
		n, _, _ = w.origin.decoder.Transform(b.Data, w.origin.raw, w.end == Final)
		b.Data = b.Data[:n]
		w.origin.rewind()
	}
	if w.data = b.Data; w.first {
		return w, refuseBinary(w.data)
	}
	return w, nil
}

// position returns where in the source data[i] is.
func (w *window) position(i int) int64 {
	if w.origin != nil {
		i = w.origin.find(i)
	}
	return w.offset + int64(i)
}

// finish leaves in b what its Decode should see, or else only rows.
func (w *window) finish(b *batch.Batch, n int) {
	decode := b.Decode
	switch {
	case decode == nil || n == 0:
		b.Decode = nil
		if len(b.Rows) == 0 {
			b.Data = b.Data[:0]
		}
		return
	case w.origin != nil:
		b.Decode = func(b *batch.Batch) {
			decode(b)
			for i, row := range b.Rows {
				b.Rows[i].Offset = uint32(w.origin.find(int(row.Offset)))
			}
			for i, reject := range b.Rejects {
				b.Rejects[i].At.Offset = w.position(int(reject.At.Offset - w.offset))
			}
		}
	}
	b.Data = b.Data[:n]
}

// origin maps places in decoded text back to the bytes that it came from.
type origin struct {
	raw         []byte
	decoder     transform.Transformer
	text, bytes int // a pair of places that match
	scratch     []byte
}

func (o *origin) rewind() {
	o.decoder.Reset()
	o.text, o.bytes = 0, 0
}

// find decodes into a buffer that is full at i, and sees how much that took.
func (o *origin) find(i int) int {
	if i < o.text {
		o.rewind()
	}
	o.scratch = slices.Grow(o.scratch[:0], i-o.text)[:i-o.text]
	text, used, _ := o.decoder.Transform(o.scratch, o.raw[o.bytes:], true)
	o.text, o.bytes = o.text+text, o.bytes+used
	return o.bytes
}

// refuseBinary names a kind of file that would give nothing but garbage.
func refuseBinary(head []byte) error {
	for _, kind := range []struct{ magic, problem string }{
		{"PAR1\x15", `this is a Parquet file: set format = "parquet"`},
		{"PK\x03\x04", "this is a zip archive or an Excel workbook: unpack it, or save the sheet as CSV"},
		{"\xfd7zXZ\x00", "this is compressed with xz: use gzip or zstd, or exclude it"},
		{"BZh91AY&SY", "this is compressed with bzip2: use gzip or zstd, or exclude it"},
	} {
		if bytes.HasPrefix(head, []byte(kind.magic)) {
			return errors.New(kind.problem)
		}
	}
	// Latin text in UTF-16 is valid UTF-8 too, and would land garbled.
	if head = head[:min(len(head), 8)]; bytes.Count(head, hole[:1]) == 4 && !bytes.Contains(head, hole[:2]) {
		return errors.New(`this looks like UTF-16 without a byte-order mark: set encoding = "utf-16le" or "utf-16be"`)
	}
	return nil
}
