package format

import (
	"bytes"
	"context"
	"encoding/json"

	"kayak/internal/state"
	"kayak/outputs/format/shape"
)

// Column describes one to people.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Columns returns the declared columns or else those that Parquet would infer
// for rows, which is checked ndjson. inferred is as for Encode.
func Columns(ctx context.Context, enc state.Encoding, rows []byte, inferred json.RawMessage) ([]Column, error) {
	columns := []Column{}
	for _, c := range enc.Columns {
		columns = append(columns, Column{c.Name, c.Type.String()})
	}
	if len(columns) > 0 || len(rows) == 0 {
		return columns, nil
	}
	s, err := shape.Load(inferred, true)
	if err != nil {
		return columns, err
	}
	row, err := s.Widened(ctx, bytes.NewReader(rows))
	for i, name := range row.Names() {
		columns = append(columns, Column{name, row.Fields[i].Describe()})
	}
	return columns, err
}
