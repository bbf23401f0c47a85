package monitor

import (
	"github.com/prometheus/client_golang/prometheus"

	"kayak/apply/status"
)

const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

// metric is one number of a pipeline or an output.
type metric[Of any] struct {
	name  string
	kind  prometheus.ValueType
	help  string
	value func(Of) int64
}

var pipelineMetrics = []metric[status.Pipeline]{
	{"kayak_rows_in_total", counter, "Rows read.", func(p status.Pipeline) int64 { return p.RowsIn }},
	{"kayak_bytes_in_total", counter, "Bytes of the rows read, without rejects.", func(p status.Pipeline) int64 { return p.BytesIn }},
	{"kayak_rows_filtered_total", counter, "Rows that filters left out.", func(p status.Pipeline) int64 { return p.RowsFiltered }},
	{"kayak_rows_rejected_total", counter, "Rows rejected.", func(p status.Pipeline) int64 { return p.RowsRejected }},
	{"kayak_bytes_rejected_total", counter, "Bytes written to the rejects.", func(p status.Pipeline) int64 { return p.BytesRejected }},
	{"kayak_lost_bytes_total", counter, "Bytes known to be lost in gaps.", func(p status.Pipeline) int64 { return p.LostBytes }},
	{"kayak_lost_records_total", counter, "Kafka offsets lost in gaps.", func(p status.Pipeline) int64 { return p.LostRecords }},
	{"kayak_lag_bytes", gauge, "Bytes of input not yet read.", func(p status.Pipeline) int64 { return p.LagBytes }},
	{"kayak_lag_records", gauge, "Offsets not yet read in this replica's Kafka partitions.", func(p status.Pipeline) int64 { return p.LagRecords }},
}

var outputMetrics = []metric[status.Output]{
	{"kayak_rows_landed_total", counter, "Rows that are readable in the output.", func(o status.Output) int64 { return o.RowsLanded }},
	{"kayak_bytes_landed_total", counter, "Bytes of those rows, before encoding.", func(o status.Output) int64 { return o.BytesLanded }},
	{"kayak_parts_published_total", counter, "Parts published.", func(o status.Output) int64 { return o.PartsPublished }},
	{"kayak_waiting_bytes", gauge, "Bytes of rows read and not yet readable.", func(o status.Output) int64 { return o.WaitingBytes }},
	{"kayak_backlog_bytes", gauge, "Bytes of closed parts not yet published.", func(o status.Output) int64 { return o.BacklogBytes }},
}

// reportCollector draws metrics from a report, so that they agree with kayak status.
func reportCollector(report func() status.Report) prometheus.Collector {
	return unchecked(func(to chan<- prometheus.Metric) {
		send := func(name string, kind prometheus.ValueType, help string, value int64, labels prometheus.Labels) {
			to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), kind, float64(value))
		}
		r := report()
		for _, p := range r.Pipelines {
			send("kayak_pipeline_state", gauge, "1 for the state that the pipeline is in.", 1, prometheus.Labels{"pipeline": p.Name, "state": string(p.State)})
			for _, m := range pipelineMetrics {
				send(m.name, m.kind, m.help, m.value(p), prometheus.Labels{"pipeline": p.Name})
			}
			for _, o := range p.Outputs {
				for _, m := range outputMetrics {
					send(m.name, m.kind, m.help, m.value(o), prometheus.Labels{"pipeline": p.Name, "output": o.Address})
				}
			}
		}
		successful, at := int64(1), int64(0)
		if r.Reload != nil {
			if at = r.Reload.Time.Unix(); !r.Reload.Applied {
				successful = 0
			}
		}
		send("kayak_last_reload_successful", gauge, "0 while the latest edit stands refused.", successful, nil)
		send("kayak_last_reload_timestamp_seconds", gauge, "When an edit was last tried, or 0.", at, nil)
	})
}

// unchecked is a collector whose labels are not known beforehand.
type unchecked func(chan<- prometheus.Metric)

func (unchecked) Describe(chan<- *prometheus.Desc)      {}
func (u unchecked) Collect(to chan<- prometheus.Metric) { u(to) }
