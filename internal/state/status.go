package state

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"kayak/internal/disk"
)

// Status is what a running apply knows beyond its checkpoints. It is free of
// secrets, and nothing is lost with it.
type Status struct {
	Reload    *Reload          `json:"reload,omitempty"`
	Pipelines []PipelineStatus `json:"pipelines"`
}

// Reload is the result of the latest edit.
type Reload struct {
	Time    time.Time `json:"time"`
	Applied bool      `json:"applied"`
	Error   string    `json:"error,omitempty"`
}

// PipelineStatus is how one pipeline fares.
type PipelineStatus struct {
	Name       string `json:"name"`
	Phase      Phase  `json:"phase"`
	Lag        int64  `json:"lag,omitempty"` // bytes of input not yet read
	LagRecords int64  `json:"lag_records,omitempty"`
	Error      string `json:"error,omitempty"`
}

// Phase is a pipeline's state in a word.
type Phase string

// The phases of a pipeline.
const (
	Running    Phase = "running"
	Degraded   Phase = "degraded"   // an output cannot publish, and its rows wait on disk
	Blocked    Phase = "blocked"    // a backlog is full, so the inputs wait
	Restarting Phase = "restarting" // it failed, and starts again after a pause
	Failed     Phase = "failed"     // it needs somebody's help
	Done       Phase = "done"       // its inputs have ended and all is published
	Draining   Phase = "draining"   // no longer declared; its backlog is being published
	Stranded   Phase = "stranded"   // its backlog has no connection to go to
	Stopped    Phase = "stopped"    // no apply runs it
)

func (d Dir) statusFile() string { return d.path("status.json") }

// Status returns what the last apply reported.
func (d Dir) Status() (Status, error) {
	var s Status
	data, err := os.ReadFile(d.statusFile())
	if err != nil {
		return s, disk.IgnoreMissing(err)
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("read %s: %w", d.statusFile(), err)
	}
	return s, nil
}

// SaveStatus replaces the report.
func (d Dir) SaveStatus(s Status) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return disk.Replace(d.statusFile(), data)
}
