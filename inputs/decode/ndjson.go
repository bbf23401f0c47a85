package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/state"
)

func cutNDJSON(b *batch.Batch, w *window, _ *state.Progress) (int, error) {
	if w.first && isPretty(w.data) {
		return 0, errors.New(`this is JSON spread over several lines, and ndjson needs one row a line: set format = "json"`)
	}
	b.Decode = batch.DecodeNDJSON
	return w.wholeLines(isJSON), nil
}

func isJSON(line []byte) bool {
	_, err := jsonrow.CheckLine(append(slices.Clip(line), '\n'))
	return err == nil
}

// isPretty reports whether data starts with sound JSON of which no value fits
// on one line. Anything less is left to be rejected line by line.
func isPretty(data []byte) bool {
	const (
		sample = 64 << 10
		enough = 3 // lines, of a value that the sample cuts short
	)
	data = data[:min(len(data), sample)]
	values := json.NewDecoder(bytes.NewReader(data))
	for seen := false; ; seen = true {
		var value json.RawMessage
		switch err := values.Decode(&value); {
		case errors.Is(err, io.EOF):
			return seen
		case errors.Is(err, io.ErrUnexpectedEOF):
			return seen || countLines(bytes.TrimSpace(data)) >= enough
		case err != nil || countLines(value) == 0:
			return false
		}
	}
}
