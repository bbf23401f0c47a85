package decode

import (
	"bytes"
	"errors"

	"kayak/internal/jsonrow"
	"kayak/internal/state"
)

var errNotContainer = errors.New("not a line of a CRI or Docker JSON log")

// parseContainer reads one line of a container's log, and reports whether it
// ends a line that the container wrote.
func parseContainer(line []byte) (piece state.Pending, ended bool, err error) {
	if line[0] == '{' {
		return parseDocker(line)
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

func parseDocker(line []byte) (piece state.Pending, ended bool, err error) {
	line = append(line[:len(line):len(line)], '\n')
	if _, err := jsonrow.CheckLine(line); err != nil {
		return piece, false, err
	}
	hasLog := false
	for i, more := jsonrow.Next(line, 1); more; i, more = jsonrow.Next(line, i) {
		key, begin := jsonrow.Key(line, i)
		i = jsonrow.ValueEnd(line, begin)
		switch value := line[begin:i]; {
		case string(key) == `"attrs"`:
			piece.Attrs = value
		case value[0] != '"':
		case string(key) == `"log"`:
			piece.Text, hasLog = jsonrow.AppendText(make([]byte, 0, len(value)), value), true
		case string(key) == `"stream"`:
			piece.Stream = streamName(value[1 : len(value)-1])
		case string(key) == `"time"`:
			piece.Time = value[1 : len(value)-1]
		}
	}
	if !hasLog || piece.Stream == "" || !isTime(piece.Time) {
		return piece, false, errNotContainer
	}
	if piece.Text, ended = bytes.CutSuffix(piece.Text, newline); ended {
		piece.Text = trimCR(piece.Text)
	}
	return piece, ended, nil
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
