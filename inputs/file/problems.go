package file

import (
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
)

// problems is what keeps files from being read, which holds up no other file.
type problems struct {
	ofSearch map[string]error // by their text
	summary  atomic.Pointer[error]
	isStale  bool // the summary
}

// Problem implements inputs.Troubled.
func (p *problems) Problem() error {
	if err := p.summary.Load(); err != nil {
		return *err
	}
	return nil
}

func (p *problems) setProblem(e *entry, err error) {
	p.isStale = p.isStale || err != nil || e.problem != nil
	e.problem = err
}

// report logs each problem of a search once.
func (t *tail) report(s *search) {
	known := t.ofSearch
	t.ofSearch = map[string]error{}
	for _, err := range slices.Concat(slices.Collect(maps.Values(s.problems))...) {
		if t.ofSearch[err.Error()] = err; known[err.Error()] == nil && !t.env.Once {
			t.env.Log.Error("cannot look for input files; will keep trying", "error", err)
		}
	}
	t.isStale = t.isStale || len(t.ofSearch) > 0 || t.Problem() != nil
}

// summarize brings Problem up to date.
func (t *tail) summarize() {
	if !t.isStale {
		return
	}
	var err error
	if all := t.failures(); len(all) == 1 {
		err = all[0]
	} else if len(all) > 1 {
		err = fmt.Errorf("%w (and %d more in the log)", all[0], len(all)-1)
	}
	t.summary.Store(&err)
	t.isStale = false
}

func (t *tail) failures() (all []error) {
	for _, text := range slices.Sorted(maps.Keys(t.ofSearch)) {
		all = append(all, t.ofSearch[text])
	}
	for _, e := range t.sorted() {
		if t.isRead(e) && e.problem != nil {
			all = append(all, e.problem)
		}
	}
	return all
}
