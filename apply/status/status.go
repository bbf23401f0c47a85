// Package status reads from a state directory how its pipelines fare, whether
// or not an apply is running. It writes nothing.
package status

import (
	"cmp"
	"slices"

	"kayak/internal/state"
)

// Report is the document that kayak status prints.
type Report struct {
	Version   int           `json:"version"`
	Running   bool          `json:"running"`
	PID       int           `json:"pid,omitempty"`
	Reload    *state.Reload `json:"last_reload,omitempty"`
	Pipelines []Pipeline    `json:"pipelines"`
}

// Pipeline is one pipeline's share of a Report. Its counts are since it first ran.
type Pipeline struct {
	Name          string      `json:"name"`
	State         state.Phase `json:"state"`
	RowsIn        int64       `json:"rows_in"`
	RowsLanded    int64       `json:"rows_landed"` // readable in every output
	RowsRejected  int64       `json:"rows_rejected"`
	RowsFiltered  int64       `json:"rows_filtered"`
	BytesIn       int64       `json:"bytes_in"`
	BytesRejected int64       `json:"bytes_rejected"` // as written, with their reasons
	LostBytes     int64       `json:"lost_bytes"`     // in gaps
	LostRecords   int64       `json:"lost_records"`
	LagBytes      int64       `json:"lag_bytes"`     // of input not yet read
	LagRecords    int64       `json:"lag_records"`   // the same, for Kafka
	WaitingBytes  int64       `json:"waiting_bytes"` // read, and not yet in an output
	LastError     string      `json:"last_error,omitempty"`
	Gaps          []state.Gap `json:"gaps,omitempty"`
	Outputs       []Output    `json:"outputs"`
}

// Output is one output's share.
type Output struct {
	Address        string `json:"address"`
	PartsPublished int64  `json:"parts_published"`
	RowsLanded     int64  `json:"rows_landed"`
	BytesLanded    int64  `json:"bytes_landed"`
	BacklogBytes   int64  `json:"backlog_bytes"` // of closed parts
	WaitingRows    int64  `json:"waiting_rows"`
	WaitingBytes   int64  `json:"waiting_bytes"`
	// Stranded says that the waiting rows' connection is no longer declared.
	Stranded bool `json:"stranded,omitempty"`
}

// Read returns the report. With an error, it has all that could be read.
func Read(dir state.Dir) (Report, error) {
	pid, running := dir.Holder()
	checkpoints, err := dir.Checkpoints()
	live, liveErr := dir.Status()
	report := New(checkpoints, live, running)
	report.PID = pid
	return report, cmp.Or(err, liveErr)
}

// New returns the report on checkpoints, and on what an apply has said beside them.
func New(checkpoints []*state.Checkpoint, live state.Status, running bool) Report {
	report := Report{Version: 1, Running: running, Reload: live.Reload, Pipelines: []Pipeline{}}
	reported := make(map[string]state.PipelineStatus, len(live.Pipelines))
	for _, s := range live.Pipelines {
		reported[s.Name] = s
	}
	for _, c := range checkpoints {
		report.Pipelines = append(report.Pipelines, describe(c, reported[c.Pipeline], report.Running))
		delete(reported, c.Pipeline)
	}
	for name, s := range reported {
		if s.Error != "" { // it has failed before its first checkpoint, or lost that
			report.Pipelines = append(report.Pipelines, describe(&state.Checkpoint{Pipeline: name}, s, report.Running))
		}
	}
	slices.SortFunc(report.Pipelines, func(a, b Pipeline) int { return cmp.Compare(a.Name, b.Name) })
	return report
}

func describe(c *state.Checkpoint, live state.PipelineStatus, running bool) Pipeline {
	p := Pipeline{
		Name: c.Pipeline, State: state.Stopped, LastError: live.Error,
		RowsIn: c.RowsIn, RowsRejected: c.Rejected, RowsFiltered: c.Filtered, Gaps: c.Gaps, Outputs: []Output{},
		BytesIn: c.BytesIn, LostBytes: c.LostBytes, LostRecords: c.LostRecords,
	}
	if running {
		p.State, p.LagBytes, p.LagRecords = cmp.Or(live.Phase, state.Stopped), live.Lag, live.LagRecords
	}
	var behind int64
	for _, o := range c.Outputs {
		landed, waiting := o.Landed(), o.Waiting()
		if o.Address == state.RejectsAddress {
			p.BytesRejected = landed.Bytes + waiting.Bytes
			continue
		}
		out := Output{
			Address: o.Address, PartsPublished: o.Published.Parts, WaitingRows: waiting.Rows, WaitingBytes: waiting.Bytes,
			RowsLanded: landed.Rows, BytesLanded: landed.Bytes, BacklogBytes: o.Backlog().Bytes, Stranded: o.Stranded && waiting.Parts > 0,
		}
		if out.Stranded && p.State == state.Stopped {
			p.State = state.Stranded
		}
		p.Outputs = append(p.Outputs, out)
		p.WaitingBytes += waiting.Bytes
		behind = max(behind, waiting.Rows)
	}
	p.RowsLanded = c.RowsIn - c.Rejected - c.Filtered - behind
	return p
}
