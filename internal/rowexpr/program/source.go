package program

import (
	"encoding/json"
	"time"

	"kayak/internal/batch"
)

// describeSource returns what expressions see as source.
func describeSource(b *batch.Batch) []byte {
	// All six digits make times sort as text, and a timestamp column holds no more.
	const layout = "2006-01-02T15:04:05.000000Z"
	source := struct {
		Path       string            `json:"path"`
		ReceivedAt string            `json:"received_at"`
		Headers    map[string]string `json:"headers"`
	}{Path: b.Source, ReceivedAt: time.Now().UTC().Format(layout)}
	if b.Request != nil {
		source.Path, source.Headers = b.Request.Path(), b.Request.Headers()
	}
	data, _ := json.Marshal(source) // strings cannot fail
	return data
}
