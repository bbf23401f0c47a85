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
	if b.Decode = decodeText; w.origin == nil {
		b.Decode = decodeMessages
	}
	return w.wholeLines(utf8.Valid), nil
}

func decodeText(b *batch.Batch) {
	for at, line := range lines(b.Take()) {
		if !isBlank(line) {
			begin := len(b.Data)
			b.Data = append(b.Data, '{')
			endMessage(b, begin, line, at)
		}
	}
}

// decodeMessages is decodeText, but keeps the lines as the batch's Messages if
// each of them is a row.
func decodeMessages(b *batch.Batch) {
	data := b.Data
	isBare := bytes.HasSuffix(data, newline) && !bytes.Contains(data, []byte("\r\n"))
	if isBare && b.Lazy && measureText(b) {
		b.Messages, b.Write = b.Take(), writeMessages
		return
	}
	if decodeText(b); isBare && len(b.Rows) == countLines(data) {
		b.Messages = data
	}
}

// measureText gives b the Rows that decodeText would, unless some line is no row.
func measureText(b *batch.Batch) bool {
	if !utf8.Valid(b.Data) {
		return false
	}
	rows, end := b.Rows, 0
	for at, line := range lines(b.Data) {
		size := len("{"+messageKey+"}") + jsonrow.StringLen(line)
		if isBlank(line) || size > batch.MaxRowBytes {
			return false
		}
		end += size + len("\n")
		rows = append(rows, batch.Row{End: uint32(end), Offset: uint32(at.offset), Line: uint32(at.line)})
	}
	b.Rows = rows
	return true
}

func writeMessages(b *batch.Batch) {
	for _, line := range lines(b.Messages) {
		b.Data = append(appendMessage(append(b.Data, '{'), line), '\n')
	}
}

// endMessage makes text the last field of the row that starts at b.Data[begin].
func endMessage(b *batch.Batch, begin int, text []byte, at place) {
	if !utf8.Valid(text) {
		endRow(b, begin, text, at, errNotUTF8)
		return
	}
	b.Data = appendMessage(b.Data, text)
	endRow(b, begin, text, at, nil)
}

const messageKey = `"message":`

func appendMessage(dst, text []byte) []byte {
	return append(jsonrow.AppendString(append(dst, messageKey...), text), '}')
}
