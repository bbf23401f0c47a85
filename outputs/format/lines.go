package format

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/state"
	"kayak/outputs/format/chunk"
	"kayak/outputs/format/stream"
)

// encodeAs returns the encoder of a format that has no columns.
func encodeAs(layout stream.Layout) encodeFunc {
	return func(ctx context.Context, w io.Writer, enc state.Encoding, rows chunk.Part, inferred json.RawMessage) (json.RawMessage, error) {
		return inferred, stream.Write(ctx, w, enc.Compression, rows, layout)
	}
}

var textLayout = stream.Layout{NewConverter: func() stream.Converter {
	return func(dst, rows []byte, _ bool) ([]byte, error) { return appendText(dst, rows), nil }
}}

func passRows(_ *[]byte, b *batch.Batch, i, j int, _ bool) []byte { return b.Slice(i, j) }

func passText(scratch *[]byte, b *batch.Batch, i, j int, _ bool) []byte {
	if b.Messages != nil {
		return b.SliceMessages(i, j)
	}
	*scratch = appendTextInHalves((*scratch)[:0], b.Slice(i, j))
	return *scratch
}

// appendText writes a row that holds only a message of one line as that line.
// It writes any other row as it is, so that no field is dropped and no sender
// can make one row pass for several.
func appendText(dst, rows []byte) []byte {
	for row := range bytes.Lines(rows) {
		start, message := len(dst), onlyMessage(row)
		if message != nil {
			dst = jsonrow.AppendText(dst, message)
		}
		if message != nil && bytes.IndexByte(dst[start:], '\n') < 0 {
			dst = append(dst, '\n')
		} else {
			dst = append(dst[:start], row...)
		}
	}
	return dst
}

// appendTextInHalves is appendText on two cores, for the one goroutine that
// writes live parts. Text is never longer than its rows.
func appendTextInHalves(dst, rows []byte) []byte {
	const least = 64 << 10
	if len(rows) < least {
		return appendText(dst, rows)
	}
	middle := len(rows)/2 + bytes.IndexByte(rows[len(rows)/2:], '\n') + 1
	dst = slices.Grow(dst, len(rows))
	border := len(dst) + middle
	var (
		second []byte
		wg     sync.WaitGroup
	)
	wg.Go(func() { second = appendText(dst[border:border], rows[middle:]) })
	first := appendText(dst[:len(dst):border], rows[:middle])
	wg.Wait()
	return append(append(dst[:0], first...), second...)
}

// onlyMessage returns the string of a row {"message": "…"}, and otherwise nil.
func onlyMessage(row []byte) []byte {
	i := jsonrow.SkipSpace(row, 0)
	if row[i] != '{' {
		return nil
	}
	i, more := jsonrow.Next(row, i+1)
	if !more {
		return nil
	}
	key, start := jsonrow.Key(row, i)
	if string(key) != `"message"` || row[start] != '"' {
		return nil
	}
	end, _ := jsonrow.StringEnd(row, start)
	if _, more := jsonrow.Next(row, end); more {
		return nil
	}
	return row[start:end]
}
