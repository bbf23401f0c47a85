package pipeline

import (
	"encoding/json"
	"log/slog"
	"time"
	"unicode/utf8"

	"kayak/internal/batch"
)

// rejectRow is a line of a file under rejects/.
type rejectRow struct {
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	Line   int64     `json:"line"`   // from 1
	Offset int64     `json:"offset"` // from 0
	Reason string    `json:"reason"`
	// Row holds the row's bytes if they are UTF-8, and RowBase64 if not.
	Row       string `json:"row,omitempty"`
	RowBase64 []byte `json:"row_base64,omitempty"`
	// Size is set if the row was too long to keep whole.
	Size int64 `json:"size,omitempty"`
}

// Appender takes rows.
type Appender interface {
	Append(*batch.Batch, time.Time) error
}

// AppendRejects writes rejects as rows of their own, and counts them towards the limit.
func AppendRejects(w Appender, limit *RejectLimit, source string, rejects []batch.Reject, now time.Time) error {
	out := batch.New(source)
	defer out.Release()
	for i, r := range rejects {
		row := rejectRow{Time: now.UTC(), Source: source, Line: r.At.Line + 1, Offset: r.At.Offset, Reason: r.Reason, Size: r.Size}
		if utf8.Valid(r.Bytes) {
			row.Row = string(r.Bytes)
		} else {
			row.RowBase64 = r.Bytes
		}
		line, err := json.Marshal(row)
		if err != nil {
			return err
		}
		out.Data = append(out.Data, line...)
		out.EndRow(0, 0)
		// A reject may be a hundred times the size of its row.
		if len(out.Data) >= batch.Size || i == len(rejects)-1 {
			err := w.Append(out, now)
			if limit.size.Add(int64(len(out.Data))); err != nil {
				return err
			}
			out.Data, out.Rows = out.Data[:0], out.Rows[:0]
		}
	}
	return nil
}

// rejectLog mentions rejects in the log, once a minute at most.
type rejectLog struct{ last, lastLimit time.Time }

func (l *rejectLog) noteLimit(log *slog.Logger, problem error) {
	if problem != nil && time.Since(l.lastLimit) >= time.Minute {
		l.lastLimit = time.Now()
		log.Error("the inputs wait", "error", problem)
	}
}

func (l *rejectLog) note(log *slog.Logger, b *batch.Batch, now time.Time) {
	if now.Sub(l.last) < time.Minute {
		return
	}
	l.last = now
	first := b.Rejects[0]
	log.Warn("rejected a row", "source", b.Source, "line", first.At.Line+1, "reason", first.Reason)
}
