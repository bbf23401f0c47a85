package schema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"kayak/internal/secret"
)

// decoder fills one block's struct and checks it.
type decoder struct {
	*loader
	block *Block
	each  *instance
}

// decode returns the struct that a block of a known kind declares.
func (l *loader) decode(block *hclsyntax.Block, name string, each *instance) declared {
	k := kindOf(block)
	into := reflect.New(k.of)
	result := into.Interface().(declared)
	d := &decoder{l, result.Header(), each}
	*d.block = Block{Type: block.Type, Kind: k.name, Name: name, Range: block.DefRange()}
	d.block.written = make([]written, 0, len(block.Body.Attributes)+2*len(block.Body.Blocks))

	d.body(block, k.spec, into.Elem())
	d.checkFormats(k.spec, into.Elem())
	if c, ok := result.(interface{ check(*decoder) }); ok {
		c.check(d)
	}
	d.block.settings = d.block.appendSettings(make([]Setting, 0, len(k.fields)+2), k.spec, into.Elem())
	return result
}

func (d *decoder) body(block *hclsyntax.Block, s *spec, into reflect.Value) {
	meant := d.checkNames(block.Body, s.attributes, s.blocks)
	for _, f := range s.fields {
		target := into.FieldByIndex(f.index)
		target.Set(f.preset)
		if f.nested != nil {
			d.nested(block.Body, f, target)
		} else if attr, ok := block.Body.Attributes[f.name]; ok && f.of == rowExprType {
			d.rowAttribute(attr, f, target)
		} else if ok {
			d.attribute(attr, f, target)
		}
		misspelt := slices.Contains(meant, f.name)
		if !f.required && !misspelt || d.block.has(f.path) {
			continue
		}
		if !misspelt {
			d.errorf(block.DefRange(), "Missing setting "+f.name, "This block needs %s. %s", f.name, f.help)
		}
		d.block.written = append(d.block.written, written{name: f.path, at: block.DefRange(), unknown: true})
	}
}

func (d *decoder) nested(body *hclsyntax.Body, f *field, target reflect.Value) {
	for _, block := range body.Blocks {
		if block.Type != f.name {
			continue
		}
		if first := d.block.find(f.path); first != nil {
			d.errorf(block.DefRange(), "Duplicate "+f.name, "There is already a %s block at %s. Merge the two.", f.name, place(first.at))
			continue
		}
		d.checkLabels(block)
		d.block.written = append(d.block.written, written{name: f.path, at: block.DefRange()})
		target.Set(reflect.New(f.nested.of))
		d.body(block, f.nested, target.Elem())
	}
}

// attribute sets target from attr. Null is the same as leaving attr out.
func (d *decoder) attribute(attr *hclsyntax.Attribute, f *field, target reflect.Value) {
	v := d.eval(attr.Expr, d.each, f.of == secretType)
	if v.IsNull() {
		return
	}
	w := written{name: f.path, at: attr.SrcRange, unknown: true, sensitive: v.ContainsMarked()}
	if w.sensitive {
		v, w.marks = v.UnmarkDeep()
	}
	at := attr.Expr.Range()
	switch {
	case w.sensitive && !f.mayHide:
		d.refuseSensitive(at, f.name)
	case !v.IsWhollyKnown():
	case f.isConnection():
		w.unknown = !d.setConnection(target, v, at)
	case f.of == columnsType:
		w.unknown = !d.setColumns(target, v, attr.Expr)
	default:
		err := f.set(target, v)
		if w.unknown = err != nil; w.unknown {
			d.errorf(at, "Invalid "+f.name, "%s %s", f.name, endSentence(err.Error()))
		}
	}
	w.sensitive = w.sensitive || f.of == secretType
	if w.sensitive && !w.unknown {
		d.redactor.Add(reveal(target))
	}
	d.block.written = append(d.block.written, w)
}

func (l *loader) refuseSensitive(at hcl.Range, what string) {
	l.errorf(at, "Sensitive value in "+what,
		"Values from the environment, file() and sensitive variables are secrets, and %s would be stored or shown. "+
			"For a value that is no secret, declare a variable block, and set it with --var or KAYAK_VAR_name.", what)
}

func (d *decoder) setConnection(target reflect.Value, v cty.Value, at hcl.Range) bool {
	if v.Type() != connectionRef {
		d.errorf(at, "Invalid connection", "Refer to a connection block, without quotes: connection.KIND.NAME. %s", d.connectionsFor(target.Type()))
		return false
	}
	c := d.Connection(*v.EncapsulatedValue().(*string))
	if !reflect.TypeOf(c).AssignableTo(target.Type()) {
		d.errorf(at, "Wrong kind of connection", "An %s %q cannot use %s. %s",
			d.block.Type, d.block.Kind, c.Header().Address(), d.connectionsFor(target.Type()))
		return false
	}
	target.Set(reflect.ValueOf(c))
	return true
}

// connectionsFor returns a sentence on the connections that fit a field.
func (d *decoder) connectionsFor(fieldType reflect.Type) string {
	var fitting []string
	for _, c := range d.Connections {
		if reflect.TypeOf(c).AssignableTo(fieldType) && len(fitting) < maxChoices {
			fitting = append(fitting, c.Header().Address())
		}
	}
	if fitting == nil {
		return "Declare a connection of the kind that it needs."
	}
	return "Use " + orList(fitting) + "."
}

// checkFormats refuses the settings that the block's format would ignore.
func (d *decoder) checkFormats(s *spec, from reflect.Value) {
	i := slices.IndexFunc(s.fields, func(f *field) bool { return f.name == "format" })
	if i < 0 || !d.block.Known("format") {
		return
	}
	format := from.FieldByIndex(s.fields[i].index).String()
	for _, f := range s.fields {
		if len(f.formats) > 0 && d.block.has(f.path) && !slices.Contains(f.formats, format) {
			d.refuse(f.path, "%s is for the format %s, and this block's is %s. Remove it, or set format.", f.name, orList(f.formats), format)
		}
	}
}

// refuse reports a setting's value as wrong, unless it is unknown. It is
// unknown from then on, so each setting has at most one error.
func (d *decoder) refuse(setting, detail string, args ...any) {
	w := d.block.find(setting)
	switch {
	case w == nil:
		d.errorf(d.block.Range, "Missing setting "+setting, detail, args...)
	case !w.unknown:
		w.unknown = true
		d.errorf(w.at, "Invalid "+setting, detail, args...)
	}
}

// reveal returns the text of a string or a secret.Value.
func reveal(v reflect.Value) string {
	switch value := v.Interface().(type) {
	case secret.Value:
		return value.Reveal()
	case []string:
		return strings.Join(value, ",")
	}
	return v.String()
}

func endSentence(s string) string {
	if strings.HasSuffix(s, ".") || strings.HasSuffix(s, "?") {
		return s
	}
	return s + "."
}
