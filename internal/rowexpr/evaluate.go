package rowexpr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Bounds on what is remembered of one expression.
const (
	maxMemoKeyBytes = 512
	maxMemoBytes    = 512 << 10
	memoEntryBytes  = 96 // beyond its key and value
)

type result struct {
	json []byte
	err  error
}

// evaluator has HCL evaluate e, once for each set of values of its fields.
func (r *Reader) evaluator(e Expr) func() result {
	ev := &evaluation{Expr: e}
	ev.ctx, ev.steps = meteredContext()
	for n := range descendants(e.root) {
		if f, ok := n.(*field); ok && !slices.Contains(ev.names, f.name()) {
			ev.names, ev.slots = append(ev.names, f.name()), append(ev.slots, r.slot(f))
		}
	}
	return ev.remembered
}

type evaluation struct {
	Expr
	ctx   *hcl.EvalContext
	steps *meter
	names []string // of the fields
	slots []*slot

	memo      map[string]result
	memoBytes int
	key       []byte
}

func (ev *evaluation) remembered() result {
	ev.key = ev.key[:0]
	for _, s := range ev.slots {
		if len(ev.key)+len(s.json) > maxMemoKeyBytes {
			return ev.run()
		}
		ev.key = append(append(ev.key, s.json...), '\n')
	}
	got, ok := ev.memo[string(ev.key)]
	if ok {
		return got
	}
	if ev.memo == nil || ev.memoBytes > maxMemoBytes {
		ev.memo, ev.memoBytes = map[string]result{}, 0
	}
	got = ev.run()
	ev.memo[string(ev.key)] = got
	ev.memoBytes += memoEntryBytes + len(ev.key) + cap(got.json)
	return got
}

func (ev *evaluation) run() (got result) {
	// cty panics on some values, such as zero times infinity, and that must cost only the row.
	defer func() {
		if p := recover(); p != nil {
			got = result{err: ev.Errorf("%.300s", fmt.Sprint(p))}
		}
		for _, name := range ev.names {
			ev.ctx.Variables[name] = nullValue
		}
	}()
	for i, s := range ev.slots {
		v, err := decode(s.json)
		if err != nil {
			return result{err: ev.Errorf("%s: %w", ev.names[i], err)}
		}
		ev.ctx.Variables[ev.names[i]] = v
	}
	*ev.steps = 0
	v, diags := ev.root.Value(ev.ctx)
	switch {
	case ev.steps.spent():
		return result{err: ev.Errorf("%w", errSteps)}
	case diags.HasErrors():
		return result{err: ev.explain(diags[0])}
	case !v.IsWhollyKnown():
		return result{err: ev.Errorf("the expression has no value for this row")}
	}
	json, err := appendValue(nil, v)
	if err != nil {
		return result{err: ev.Errorf("%w", limitError{err})}
	}
	return result{json: json}
}

// explain adds to a failure the fields that are null, which is its usual cause.
func (ev *evaluation) explain(d *hcl.Diagnostic) error {
	err := reason(d)
	if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d); ok {
		if limit, ok := errors.AsType[limitError](call.FunctionCallError()); ok {
			err = limit
		}
	}
	var missing []string
	for i, s := range ev.slots {
		if kindOf(s.json) == 'n' && strings.Contains(d.Detail, "null") {
			missing = append(missing, ev.names[i])
		}
	}
	if missing != nil {
		err = fmt.Errorf("%w (missing or null: %s)", err, strings.Join(missing, ", "))
	}
	if d.Subject != nil {
		return Error{*d.Subject, err}
	}
	return Error{ev.Range(), err}
}
