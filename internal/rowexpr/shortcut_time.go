package rowexpr

import (
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kayak/internal/funcs/when"
)

// maxDates is how many results of one call of formatdate are remembered.
const maxDates = 4096

func (s shortcuts) parseTime(n *hclsyntax.FunctionCallExpr) shortcut {
	instant := s.instant(n)
	return func() []byte {
		if t, ok := instant(); ok {
			return s.hold(t.AppendFormat(s.room(), `"`+time.RFC3339Nano+`"`))
		}
		return nil
	}
}

// instant returns the time, in UTC, that formatdate would see in n.
func (s shortcuts) instant(n node) func() (time.Time, bool) {
	parse := parseUTC
	if call, ok := n.(*hclsyntax.FunctionCallExpr); ok && call.Name == "parsetime" && !call.ExpandFinal {
		n, parse = call.Args[0], when.Parse
		if len(call.Args) > 1 {
			layout, _ := constantText(call.Args[1])
			var err error
			if parse, err = when.WithLayout(layout); err != nil { // as for one that is not constant
				return func() (time.Time, bool) { return time.Time{}, false }
			}
		}
	}
	operand := s.operand(n)
	return func() (time.Time, bool) {
		text, ok := s.spelling(operand())
		if !ok {
			return time.Time{}, false
		}
		t, err := parse(string(text))
		return t, err == nil
	}
}

// parseUTC takes no more than formatdate does, which is stricter than package time.
func parseUTC(text string) (time.Time, error) {
	if len(text) < len("2006-01-02T15:04:05Z") || text[13] != ':' || text[19] == ',' || !strings.HasSuffix(text, "Z") {
		text = ""
	}
	return time.Parse(time.RFC3339, text)
}

// formatDate calls the real function once for each day, or for each of
// whichever unit is the finest that the format may show.
func (s shortcuts) formatDate(n *hclsyntax.FunctionCallExpr) shortcut {
	format, ok := constantText(n.Args[0])
	if !ok {
		return nil
	}
	unit := int64(24 * 60 * 60)
	switch {
	case strings.Contains(format, "s"):
		unit = 1
	case strings.Contains(format, "m"):
		unit = 60
	case strings.ContainsAny(format, "hHaA"):
		unit = 60 * 60
	}
	instant, dates := s.instant(n.Args[1]), map[int64][]byte{}
	return func() []byte {
		t, ok := instant()
		if !ok || t.Unix() < 0 {
			return nil
		}
		date, ok := dates[t.Unix()/unit]
		if ok {
			return date
		}
		if v, err := functions()[n.Name].Call([]cty.Value{cty.StringVal(format), cty.StringVal(t.Format(time.RFC3339))}); err == nil {
			date = exactJSON(v)
		}
		if len(dates) == maxDates {
			clear(dates)
		}
		dates[t.Unix()/unit] = date
		return date
	}
}
