package plan

import (
	"sync"

	"github.com/hashicorp/hcl/v2"

	"kayak/internal/parallel"
	"kayak/schema"
)

// verdict is how a check ended.
type verdict struct {
	status Status
	detail string
	// summary, if set, makes a diagnostic of the detail: an error if the check
	// failed, and otherwise a warning.
	summary string
}

var offline = unverified("not checked offline")

func passed(detail string) verdict     { return verdict{status: OK, detail: detail} }
func unverified(detail string) verdict { return verdict{status: Unverified, detail: detail} }

func failed(summary string, err error) verdict {
	return verdict{status: Failed, detail: err.Error(), summary: summary}
}

// check is a question about one setting. Any goroutine may ask it.
type check struct {
	address, subject string
	at               hcl.Range
	ask              func() verdict
}

// runChecks asks all checks side by side, and reports them in the order declared.
func (p *planner) runChecks(stores *stores, clusters func(*schema.KafkaInput) verdict) {
	checks := p.listChecks(stores, clusters)
	verdicts := make([]verdict, len(checks))
	parallel.For(len(checks), func(i int) { verdicts[i] = checks[i].ask() })
	for i, c := range checks {
		p.report(c.address, c.subject, c.at, verdicts[i])
	}
}

func (p *planner) listChecks(stores *stores, clusters func(*schema.KafkaInput) verdict) (checks []check) {
	used := map[string]bool{}
	for _, pl := range p.checked {
		for _, out := range pl.Outputs {
			conn, _ := out.Target()
			used[conn.Header().Address()] = true
		}
		if in := pl.Kafka(); in != nil {
			used[in.Connection.Address()] = true
		}
	}
	disk := p.newDiskChecks()
	for _, conn := range p.cfg.Connections {
		address := conn.Header().Address()
		if !used[address] && p.Running != nil && !p.plan.touches(address) {
			continue
		}
		switch conn := conn.(type) {
		case *schema.FileConnection:
			checks = append(checks, check{address, "root", conn.At("root"), func() verdict { return disk.root(conn, used[address]) }})
		default:
			if !used[address] {
				checks = append(checks, check{address, "credential", conn.Header().Range, func() verdict { return unverified("no pipeline uses it") }})
			}
		}
	}
	ports := &portChecks{planner: p}
	for _, pl := range p.checked {
		for _, in := range pl.Inputs {
			switch in := in.(type) {
			case *schema.FileInput:
				checks = append(checks, check{within(pl, &in.Block), "path", in.At("path"), func() verdict { return p.checkFileInput(in) }})
			case *schema.HTTPInput:
				checks = append(checks, check{within(pl, &in.Block), "listen", in.At("listen"), func() verdict { return ports.check(in) }})
			case *schema.KafkaInput:
				checks = append(checks, check{within(pl, &in.Block), "topics", in.At("topics"), func() verdict { return clusters(in) }})
			}
		}
		for _, out := range pl.Outputs {
			address := within(pl, out.Header())
			switch conn, _ := out.Target(); conn := conn.(type) {
			case *schema.FileConnection:
				checks = append(checks, check{address, "path", pathAt(out), func() verdict { return disk.output(conn, out) }})
			case schema.Bucket:
				checks = append(checks, check{address, "credential", conn.Header().Range, func() verdict { return stores.result(out).verdict }})
			}
		}
	}
	return checks
}

func (p *planner) report(address, subject string, at hcl.Range, v verdict) {
	p.plan.Checks = append(p.plan.Checks, Check{address, subject, v.status, p.cfg.Redact(v.detail)})
	switch {
	case v.status == Unverified && p.Strict:
		p.refuse(at, "Unverified under --strict", address+" "+subject+": "+v.detail+". Plan where this can be checked, or without --strict.")
	case v.summary == "":
	case v.status == Failed:
		p.refuse(at, v.summary, v.detail)
	default:
		p.warn(at, v.summary, v.detail)
	}
}

// memo answers each distinct question once, whoever asks it.
type memo[V any] struct{ answers sync.Map }

func (m *memo[V]) get(question string, answer func() V) V {
	once, _ := m.answers.LoadOrStore(question, sync.OnceValue(answer))
	return once.(func() V)()
}
