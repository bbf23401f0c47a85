package part

import (
	"errors"
	"fmt"
	"time"

	"kayak/internal/batch"
	"kayak/internal/state"
	"kayak/outputs"
)

// ErrNotReplaced says that a single_file output has left the old file alone.
var ErrNotReplaced = errors.New("was not written")

// SingleSpec describes a single_file output, beside a Spec with no triggers.
type SingleSpec struct {
	Name string
	// Run changes when the inputs start over.
	Run          string
	AllowEmpty   bool
	AllowRejects bool
}

// Single is the outputs.Writer of a single_file output. It makes one staged
// part of one whole reading of the inputs, which replaces a fixed name.
type Single struct {
	*Writer
	single SingleSpec
}

// ResumeSingle returns a Single that carries on from an output's record. The
// part opens at once, so that in a run with no open part the work is over.
func ResumeSingle(record state.Output, spec Spec, single SingleSpec, env outputs.Env, now time.Time) (*Single, error) {
	spec.fixedName = single.Name
	if record.Single.Run == single.Run {
		open := record.Open
		record.Open = nil
		s := &Single{Writer: Resume(record, spec, env, now), single: single}
		for _, p := range open {
			if err := s.resumeOpen(s.adopt(p), now); err != nil {
				return s, err
			}
		}
		return s, nil
	}
	stale := record.Open
	record.Open, record.Single = nil, state.Single{Run: single.Run}
	w := Resume(record, spec, env, now)
	w.done = append(w.done, stale...)
	env.Changed()
	_, err := w.begin("", now)
	return &Single{Writer: w, single: single}, err
}

// Append implements outputs.Writer.
func (s *Single) Append(b *batch.Batch, now time.Time) error {
	s.mu.Lock()
	collecting := len(s.open) > 0
	s.record.Single.Rejects += int64(len(b.Rejects))
	s.record.Single.Gaps += int64(len(b.Gaps))
	s.mu.Unlock()
	if !collecting {
		return nil
	}
	return s.Writer.Append(b, now)
}

// Finish implements outputs.Writer.
func (s *Single) Finish(complete bool) error {
	s.mu.Lock()
	for _, p := range s.open {
		if reason := s.objection(p, complete); reason != "" {
			s.record.Single.Refusal = reason
			s.touch(p) // so that the next commit closes its file
			s.discard(p)
			delete(s.open, p.Folder)
		}
	}
	s.mu.Unlock()
	return s.Writer.Finish(complete)
}

func (s *Single) objection(p *part, complete bool) string {
	switch lacks := s.record.Single; {
	case !complete:
		return "the inputs were not read to their end"
	case lacks.Gaps > 0:
		return "an input changed while it was being read"
	case lacks.Rejects > 0 && !s.single.AllowRejects:
		return fmt.Sprintf("it would lack rejected rows (%d): mend them, or set allow_rejects = true", lacks.Rejects)
	case p.Rows == 0 && !s.single.AllowEmpty:
		return "the inputs have no rows: set allow_empty = true to write it all the same"
	}
	return ""
}

// Status implements outputs.Writer.
func (s *Single) Status() outputs.Status {
	status := s.Writer.Status()
	s.mu.Lock()
	defer s.mu.Unlock()
	if reason := s.record.Single.Refusal; status.Err == nil && reason != "" {
		status.Err = fmt.Errorf("%s %w: %s", s.single.Name, ErrNotReplaced, reason)
	}
	return status
}
