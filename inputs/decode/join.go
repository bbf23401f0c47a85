package decode

import (
	"bytes"
	"slices"
	"time"
	"unicode/utf8"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/schema"
)

const (
	// maxEvent is where a multiline event is ended though it goes on, since a
	// start that never matches must not make one reject of a whole file.
	maxEvent = batch.MaxRowBytes / 4
	// maxBehind bounds how far back a row may begin, as batch.Row requires.
	maxBehind = 1 << 30
)

// joiner makes rows of lines that belong together. Each depends on those
// before it, so unlike the other formats it leaves nothing to a Decode.
type joiner struct {
	*Decoder
	b             *batch.Batch
	container     containerLog
	lines, events []state.Pending
	due           time.Time // for an event that gains a line now
}

func (d *Decoder) joins() bool { return d.Format == "container" || d.start != nil }

// endJoined makes rows of the text that earlier settings left waiting in p.
func (d *Decoder) endJoined(b *batch.Batch, p state.Progress) (next state.Progress, moved bool, err error) {
	b.Start = batch.Position{Offset: p.Offset, Line: p.Line}
	_, err = d.cutJoined(b, &window{offset: p.Offset, last: true, end: Final}, &p)
	return p, true, err
}

func (d *Decoder) cutJoined(b *batch.Batch, w *window, p *state.Progress) (int, error) {
	n := w.wholeLines(d.parses)
	if n == 0 && !w.last {
		return 0, nil
	}
	j := joiner{Decoder: d, b: b, lines: slices.Clone(p.Lines), events: slices.Clone(p.Events)}
	now := time.Now()
	if d.Multiline != nil {
		j.due = now.Add(schema.Seconds(d.Multiline.TimeoutSecs))
	}
	for _, pending := range slices.Concat(j.lines, j.events) {
		if pending.Offset < b.Start.Offset {
			b.Start = batch.Position{Offset: pending.Offset, Line: pending.Line}
		}
	}
	for i := range j.events {
		if j.events[i].Due.IsZero() { // it comes from a checkpoint
			j.events[i].Due = j.due
		}
	}
	b.Take()
	for at, line := range lines(w.data[:n]) {
		j.addLine(line, w.position(at.offset), p.Line+int64(at.line))
	}
	isStale := func(pending state.Pending) bool { return w.offset-pending.Offset > maxBehind }
	j.lines = flush(j.lines, j.addToEvent, func(line state.Pending) bool { return w.end == Final || isStale(line) })
	j.events = flush(j.events, j.emit, func(event state.Pending) bool {
		// Until the reader has caught up, the next line may be there already.
		return w.end != Open || isStale(event) || w.last && !now.Before(event.Due)
	})
	p.Lines, p.Events = j.lines, j.events
	return n, nil
}

func (d *Decoder) parses(line []byte) bool {
	if d.Format != "container" {
		return utf8.Valid(line)
	}
	_, _, err := new(containerLog).parse(trimCR(line))
	return err == nil
}

// flush passes on those that are done, and returns the others.
func flush(all []state.Pending, to func(state.Pending), done func(state.Pending) bool) (rest []state.Pending) {
	for _, pending := range all {
		if done(pending) {
			to(pending)
		} else {
			rest = append(rest, pending)
		}
	}
	return rest
}

func (j *joiner) addLine(line []byte, offset, number int64) {
	if j.Format != "container" {
		j.addToEvent(state.Pending{Offset: offset, Line: number, Text: line})
		return
	}
	if isBlank(line) {
		return
	}
	piece, ended, err := j.container.parse(line)
	if piece.Offset, piece.Line = offset, number; err != nil {
		at := j.place(piece)
		j.b.Reject(line, at.offset, at.line, err.Error())
		return
	}
	i := indexStream(j.lines, piece.Stream)
	switch {
	case i < 0 && ended:
		j.addToEvent(piece)
		return
	case i < 0:
		j.lines = append(j.lines, own(piece))
		return
	}
	switch whole := &j.lines[i]; {
	case whole.Size > 0:
		whole.Size += int64(len(piece.Text))
	case len(whole.Text)+len(piece.Text) > batch.MaxRowBytes:
		whole.Size = int64(len(whole.Text) + len(piece.Text))
		whole.Text = bytes.Clone(whole.Text[:min(headSize, len(whole.Text))])
	default:
		whole.Text = append(whole.Text, piece.Text...)
	}
	if ended {
		j.addToEvent(j.lines[i])
		j.lines = slices.Delete(j.lines, i, i+1)
	}
}

func (j *joiner) addToEvent(line state.Pending) {
	if i := indexStream(j.events, line.Stream); i >= 0 {
		event := &j.events[i]
		if j.start != nil && line.Size == 0 && len(event.Text)+len(line.Text) < maxEvent && !j.start.Match(line.Text) {
			event.Text, event.Due = append(append(event.Text, '\n'), line.Text...), j.due
			return
		}
		j.emit(*event)
		j.events = slices.Delete(j.events, i, i+1)
	}
	if j.start == nil || line.Size > 0 {
		j.emit(line)
	} else if !isBlank(line.Text) {
		line.Due = j.due
		j.events = append(j.events, own(line))
	}
}

func (j *joiner) emit(row state.Pending) {
	b, at := j.b, j.place(row)
	if row.Size > 0 {
		b.Reject(row.Text, at.offset, at.line, batch.ErrTooLong.Error())
		b.Rejects[len(b.Rejects)-1].Size = row.Size
		return
	}
	begin := len(b.Data)
	b.Data = append(b.Data, '{')
	if row.Stream != "" {
		b.Data = append(append(b.Data, `"time":"`...), row.Time...)
		b.Data = append(append(b.Data, `","stream":"`...), row.Stream...)
		b.Data = append(b.Data, `",`...)
	}
	if row.Attrs != nil {
		b.Data = append(append(append(b.Data, `"attrs":`...), row.Attrs...), ',')
	}
	if j.start != nil {
		row.Text = bytes.TrimRight(row.Text, "\n")
	}
	endMessage(b, begin, row.Text, at)
}

func (j *joiner) place(p state.Pending) place {
	return place{int(p.Offset - j.b.Start.Offset), int(p.Line - j.b.Start.Line)}
}

func indexStream(all []state.Pending, stream string) int {
	return slices.IndexFunc(all, func(p state.Pending) bool { return p.Stream == stream })
}

// own returns a copy of p that outlives the window.
func own(p state.Pending) state.Pending {
	p.Time, p.Attrs, p.Text = bytes.Clone(p.Time), bytes.Clone(p.Attrs), bytes.Clone(p.Text)
	return p
}
