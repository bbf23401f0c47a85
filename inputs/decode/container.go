package decode

import (
	"bytes"
	"errors"

	"kayak/internal/jsonrow"
	"kayak/internal/state"
)

var errNotContainer = errors.New("not a line of a CRI or Docker JSON log")

// containerLog reads the lines of a container's log. The zero value is ready.
type containerLog struct {
	checker    jsonrow.Checker
	fields     *jsonrow.Fields
	line, text []byte
}

// parse reads one line, and reports whether it ends a line that the container
// wrote. The piece is good until the next call.
func (c *containerLog) parse(line []byte) (piece state.Pending, ended bool, err error) {
	if line[0] == '{' {
		return c.parseDocker(line)
	}
	// time stream tags text
	space := []byte(" ")
	piece.Time, line, _ = bytes.Cut(line, space)
	stream, line, _ := bytes.Cut(line, space)
	tags, text, _ := bytes.Cut(line, space)
	tag, _, _ := bytes.Cut(tags, []byte(":"))
	if piece.Text, piece.Stream = text, streamName(stream); piece.Stream == "" || !isTime(piece.Time) || string(tag) != "F" && string(tag) != "P" {
		return piece, false, errNotContainer
	}
	return piece, string(tag) == "F", nil
}

// The keys of a line of Docker's, by index.
const (
	dockerLog = iota
	dockerStream
	dockerTime
	dockerAttrs
)

func (c *containerLog) parseDocker(line []byte) (piece state.Pending, ended bool, err error) {
	var outline jsonrow.Outline
	c.line = append(append(c.line[:0], line...), '\n')
	if _, err := c.checker.Line(c.line, &outline); err != nil {
		return piece, false, err
	}
	if c.fields == nil {
		c.fields = jsonrow.NewFields([]string{"log", "stream", "time", "attrs"}, jsonrow.NoIndex)
	}
	c.fields.PickOutlined(c.line, &outline)
	log := c.fields.Value(dockerLog)
	piece.Stream, piece.Time = streamName(inQuotes(c.fields.Value(dockerStream))), inQuotes(c.fields.Value(dockerTime))
	if inQuotes(log) == nil || piece.Stream == "" || !isTime(piece.Time) {
		return piece, false, errNotContainer
	}
	c.text, piece.Attrs = jsonrow.AppendText(c.text[:0], log), c.fields.Value(dockerAttrs)
	if piece.Text, ended = bytes.CutSuffix(c.text, newline); ended {
		piece.Text = trimCR(piece.Text)
	}
	return piece, ended, nil
}

// inQuotes returns what a JSON string has between its quotes, and nil for any other value.
func inQuotes(value []byte) []byte {
	if len(value) == 0 || value[0] != '"' {
		return nil
	}
	return value[1 : len(value)-1]
}

func streamName(name []byte) string {
	switch string(name) {
	case "stdout":
		return "stdout"
	case "stderr":
		return "stderr"
	}
	return ""
}

// isTime reports whether text has only the characters of RFC 3339, none of
// which JSON escapes.
func isTime(text []byte) bool {
	for _, c := range text {
		if (c < '+' || c > ':') && c != 'T' && c != 'Z' {
			return false
		}
	}
	return len(text) > 0
}
