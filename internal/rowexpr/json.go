package rowexpr

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"kayak/internal/jsonrow"
)

// decode returns checked JSON as a value. Of equal keys, the last counts.
func decode(data []byte) (cty.Value, error) {
	d := decoder{data: data}
	v, _ := d.value(0, 0)
	return v, d.err
}

type decoder struct {
	data     []byte
	elements int
	err      error
}

// value returns the value at i, and the index after it unless there is an error.
func (d *decoder) value(i, depth int) (cty.Value, int) {
	if d.elements++; d.elements > maxElements {
		d.err = errElements
	}
	if c := d.data[i]; c == '{' || c == '[' {
		return d.container(i, depth)
	}
	end := jsonrow.ValueEnd(d.data, i)
	switch raw := d.data[i:end]; raw[0] {
	case '"':
		return cty.StringVal(string(jsonrow.AppendText(nil, raw))), end
	case 't', 'f':
		return cty.BoolVal(raw[0] == 't'), end
	case 'n':
	default:
		if withinLimits(string(raw)) {
			return cty.MustParseNumberVal(string(raw)), end
		}
		d.err = errNumber
	}
	return nullValue, end
}

func (d *decoder) container(i, depth int) (cty.Value, int) {
	if depth == maxDepth {
		d.err = errDepth
	}
	var elements []cty.Value
	var members map[string]cty.Value
	if d.data[i] == '{' {
		members = map[string]cty.Value{}
	}
	for i++; d.err == nil; {
		var more bool
		var v cty.Value
		switch i, more = jsonrow.Next(d.data, i); {
		case !more && members != nil:
			return cty.ObjectVal(members), i
		case !more:
			return cty.TupleVal(elements), i
		case members != nil:
			key, start := jsonrow.Key(d.data, i)
			v, i = d.value(start, depth+1)
			members[cty.NormalizeString(string(jsonrow.AppendText(nil, key)))] = v
		default:
			v, i = d.value(i, depth+1)
			elements = append(elements, v)
		}
	}
	return nullValue, i
}

// compact checks JSON text, and appends it without its white space.
func compact(dst, text []byte) ([]byte, error) {
	out, err := jsonrow.AppendCompact(dst, text)
	if err != nil {
		return dst, fmt.Errorf("the text is not JSON: %w", err)
	}
	return out, nil
}

// appendValue appends a known value as JSON.
func appendValue(dst []byte, v cty.Value) (_ []byte, err error) {
	t := v.Type()
	switch {
	case v.IsNull():
		return append(dst, null...), nil
	case t == cty.Bool:
		return strconv.AppendBool(dst, v.True()), nil
	case t == cty.Number:
		return appendNumber(dst, v.AsBigFloat())
	case t == cty.String && !utf8.ValidString(v.AsString()):
		return nil, errors.New("the result is not UTF-8 text")
	case t == cty.String:
		return jsonrow.AppendString(dst, []byte(v.AsString())), nil
	}
	brackets := "[]"
	if t.IsObjectType() || t.IsMapType() {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	for key, element := range v.Elements() {
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if brackets == "{}" {
			dst = append(jsonrow.AppendString(dst, []byte(key.AsString())), ':')
		}
		if dst, err = appendValue(dst, element); err != nil {
			return nil, err
		}
	}
	return append(dst, brackets[1]), nil
}

// appendNumber appends n in decimal. Stopping at maxDigits makes 0.1 + 0.2 come out as 0.3.
func appendNumber(dst []byte, n *big.Float) ([]byte, error) {
	const (
		maxBits  = 4 * maxExponent
		maxZeros = 30 // that are written out, and not as an exponent
	)
	switch bits := n.MantExp(nil); {
	case n.IsInf():
		return nil, errors.New("the result is infinite, which JSON cannot hold: look for a division by zero")
	case n.IsInt() && bits <= int(n.Prec()):
		whole, _ := n.Int(nil)
		return whole.Append(dst, 10), nil
	case max(bits, -bits) > maxBits:
		return nil, errNumber
	}
	precision := maxDigits - 1
	if n.Prec() < 4*maxDigits {
		precision = -1 // it was computed as a float64
	}
	text, negative := strings.CutPrefix(n.Text('e', precision), "-")
	if negative {
		dst = append(dst, '-')
	}
	mantissa, tail, _ := strings.Cut(text, "e")
	exponent, _ := strconv.Atoi(tail) // Text wrote it
	digits := strings.TrimRight(strings.Replace(mantissa, ".", "", 1), "0")
	switch whole := exponent + 1; {
	case whole < -maxZeros || whole-len(digits) > maxZeros:
		text = strings.TrimSuffix(digits[:1]+"."+digits[1:], ".") + "e" + strconv.Itoa(exponent)
	case whole <= 0:
		text = "0." + strings.Repeat("0", -whole) + digits
	case whole < len(digits):
		text = digits[:whole] + "." + digits[whole:]
	default:
		text = digits + strings.Repeat("0", whole-len(digits))
	}
	return append(dst, text...), nil
}
