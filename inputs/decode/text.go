package decode

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/state"
)

var errNotUTF8 = errors.New(`the text is not UTF-8: set encoding to its character set, such as "windows-1252"`)

func cutText(b *batch.Batch, w *window, _ *state.Progress) (int, error) {
	b.Decode = decodeText
	return w.wholeLines(utf8.Valid), nil
}

func decodeText(b *batch.Batch) {
	data, kept := b.Take(), 0
	for at, line := range lines(data) {
		if !isBlank(line) {
			begin := len(b.Data)
			b.Data = append(b.Data, '{')
			endMessage(b, begin, line, at)
			kept += len(line) + len("\n")
		}
	}
	if kept == len(data) && len(b.Rejects) == 0 && bytes.HasSuffix(data, newline) {
		b.Messages = data
	}
}

// endMessage makes text the last field of the row that starts at b.Data[begin].
func endMessage(b *batch.Batch, begin int, text []byte, at place) {
	if !utf8.Valid(text) {
		endRow(b, begin, text, at, errNotUTF8)
		return
	}
	b.Data = append(jsonrow.AppendString(append(b.Data, `"message":`...), text), '}')
	endRow(b, begin, text, at, nil)
}
