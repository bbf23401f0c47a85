package schema

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"kayak/internal/column"
	"kayak/internal/secret"
)

// Every float64 setting is a number of seconds. Within these bounds it
// converts to a time.Duration that neither overflows nor rounds to zero.
const (
	minSeconds = 0.001
	maxSeconds = 1e9
)

// set stores a known, unmarked value in target, or leaves target alone. An
// error goes on from the setting's name, and never quotes a credential.
func (f *field) set(target reflect.Value, v cty.Value) error {
	switch kind := f.of.Kind(); {
	case kind == reflect.String || f.of == secretType:
		return f.setString(target, v)
	case kind == reflect.Bool:
		v, err := convert.Convert(v, cty.Bool)
		if err != nil {
			return errors.New("must be true or false")
		}
		target.SetBool(v.True())
	case kind == reflect.Slice:
		var list []string
		v, err := convert.Convert(v, cty.List(cty.String))
		if err != nil || gocty.FromCtyValue(v, &list) != nil {
			return errors.New(`must be a list of strings, such as ["a", "b"]`)
		}
		if len(list) > 0 {
			target.Set(reflect.ValueOf(list))
		}
	default:
		return f.setNumber(target, v)
	}
	return nil
}

func (f *field) setString(target reflect.Value, v cty.Value) error {
	converted, err := convert.Convert(v, cty.String)
	// As a number, 007 would silently become another credential: "7".
	if err != nil || f.of == secretType && v.Type() != cty.String {
		return errors.New("must be a string, in quotes")
	}
	switch s := converted.AsString(); {
	case len(f.oneOf) > 0 && !slices.Contains(f.oneOf, s):
		return fmt.Errorf("cannot be %q. %s", s, suggest(s, f.oneOf))
	case f.of != secretType:
		target.SetString(s)
	case strings.TrimSpace(s) == "":
		return errors.New("is empty. Give it a value, or leave the setting out")
	default:
		target.Set(reflect.ValueOf(secret.New(s)))
	}
	return nil
}

func (f *field) setNumber(target reflect.Value, v cty.Value) error {
	v, err := convert.Convert(v, cty.Number)
	if err != nil {
		return errors.New("must be a number, without a unit")
	}
	n := v.AsBigFloat()
	switch {
	case f.aboveZero && n.Sign() <= 0:
		return errors.New("must be above 0")
	case n.Sign() < 0:
		return errors.New("cannot be negative. Use 0 or more")
	case n.Sign() == 0:
		target.SetZero()
	case target.CanFloat():
		seconds, _ := n.Float64()
		if seconds < minSeconds || seconds > maxSeconds {
			return fmt.Errorf("must be from %g to %.0f seconds", minSeconds, maxSeconds)
		}
		target.SetFloat(seconds)
	default:
		whole, accuracy := n.Int64()
		if accuracy != big.Exact || target.OverflowInt(whole) {
			return errors.New("must be a whole number below 2^63")
		}
		target.SetInt(whole)
	}
	return nil
}

// appendSettings flattens a decoded struct. A nested block that is left out
// has the settings of an empty one.
func (b *Block) appendSettings(settings []Setting, s *spec, from reflect.Value) []Setting {
	for _, f := range s.fields {
		v := f.preset
		if from.IsValid() {
			v = from.FieldByIndex(f.index)
		}
		if f.nested != nil {
			settings = b.appendSettings(settings, f.nested, v.Elem())
		} else {
			settings = append(settings, f.setting(v, b.find(f.path)))
		}
	}
	return settings
}

func (f *field) setting(v reflect.Value, w *written) Setting {
	s := Setting{Name: f.path, Value: f.presetText}
	switch {
	case w == nil && (v.IsZero() || !f.preset.IsZero()):
		s.Default = true
	case w == nil:
		s.Value, s.Default = render(v), true
	case w.sensitive:
		s.Value, s.Sensitive, s.Unknown, s.Secret = secret.Hidden, true, w.unknown, secret.New(reveal(v))
	case w.unknown:
		s.Value, s.Unknown = "(unknown)", true
	case v.IsZero() && f.preset.IsZero() && !f.required:
		s.Default = true
	default:
		s.Value = render(v)
		s.Default = s.Value == f.presetText || w.implied
	}
	return s
}

// render returns the value of a setting as HCL.
func render(v reflect.Value) string {
	var items []string
	switch value := v.Interface().(type) {
	case string:
		return quote(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case Connection:
		return value.Header().Address()
	case []string:
		for _, s := range value {
			items = append(items, quote(s))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case []column.Column:
		for _, c := range value {
			name := c.Name
			if !isName(name) || name == "for" {
				name = quote(name)
			}
			items = append(items, name+" = "+quote(c.Type.String()))
		}
		return "{ " + strings.Join(items, ", ") + " }"
	default:
		return fmt.Sprint(value)
	}
}

// quote returns s as an HCL string.
func quote(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r >= '{' || r == '"' || r == '\\' }) {
		return `"` + s + `"`
	}
	return string(hclwrite.TokensForValue(cty.StringVal(s)).Bytes())
}
