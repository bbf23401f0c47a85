package rowexpr

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Limits on what an expression computes with. They do not apply to what it copies.
const (
	maxSteps    = 100_000 // of for expressions, for one row
	maxElements = 100_000
	maxDepth    = 100
	// maxDigits is well within the 154 that HCL's numbers hold, so that the
	// error of their binary fractions stays beyond it.
	maxDigits   = 100
	maxExponent = 999
)

// A limitError is a failure that try does not catch, unless a guard has made it a diagnostic.
type limitError struct{ error }

var (
	errSteps    = limitError{fmt.Errorf("the for expressions take more than %d steps", maxSteps)}
	errElements = limitError{fmt.Errorf("a value has more than %d elements: name only the part that is needed", maxElements)}
	errDepth    = limitError{fmt.Errorf("a value is nested more than %d deep: name only the part that is needed", maxDepth)}
	errNumber   = limitError{fmt.Errorf("a number has more than %d digits or an exponent past %d, and can only be copied", maxDigits, maxExponent)}
)

// meter counts the steps of for expressions. They find it in their context.
type meter int

const meterName = "(steps)"

var meterType = cty.Capsule("meter", reflect.TypeFor[meter]())

func meteredContext() (*hcl.EvalContext, *meter) {
	m := new(meter)
	return &hcl.EvalContext{Functions: functions(), Variables: map[string]cty.Value{meterName: cty.CapsuleVal(meterType, m)}}, m
}

func (m *meter) spent() bool { return *m > maxSteps }

func guardLoops(root node) node {
	_ = hclsyntax.VisitAll(root, func(n hclsyntax.Node) hcl.Diagnostics { // this function never fails
		if loop, ok := n.(*hclsyntax.ForExpr); ok {
			loop.CollExpr = guarded(loop.CollExpr, countSteps)
		}
		return nil
	})
	return root
}

func countSteps(ctx *hcl.EvalContext, collection cty.Value) error {
	for ctx.Parent() != nil {
		ctx = ctx.Parent()
	}
	m := ctx.Variables[meterName].EncapsulatedValue().(*meter)
	if collection.CanIterateElements() {
		*m += meter(collection.LengthInt())
	}
	if m.spent() {
		return errSteps
	}
	return nil
}

// numberVerb matches a verb of format that takes a number.
var numberVerb = regexp.MustCompile(`%[-+# 0-9.\[\]]*[bdoxXeEfgG]`)

// guardNumerals guards the children of n that HCL converts to numbers. A dozen
// bytes of text can spell one that takes minutes and gigabytes to add or print.
func guardNumerals(n node) {
	for i, child := range children(n) {
		if _, isConstant := constant(*child); !isConstant && takesNumber(n, i) {
			*child = guarded(*child, checkNumeral)
		}
	}
}

func takesNumber(n node, i int) bool {
	switch n := n.(type) {
	case *hclsyntax.UnaryOpExpr:
		return n.Op.Type == cty.Number
	case *hclsyntax.BinaryOpExpr:
		return n.Op.Impl.Params()[0].Type == cty.Number
	case *hclsyntax.IndexExpr:
		v, ok := constant(n.Collection)
		return ok && (v.Type().IsTupleType() || v.Type().IsListType())
	case *hclsyntax.FunctionCallExpr:
		switch f, exists := functions()[n.Name]; {
		case n.Name == "tonumber" || n.Name == "sum":
			return true
		case i > 0 && (n.Name == "format" || n.Name == "formatlist"):
			spec, _ := constantText(n.Args[0])
			return numberVerb.MatchString(spec)
		case !exists:
		case i < len(f.Params()):
			return f.Params()[i].Type == cty.Number
		case f.VarParam() != nil:
			return f.VarParam().Type == cty.Number
		}
	}
	return false
}

var numeral = regexp.MustCompile(`^[-+]?[0-9.]+([eEpP][-+]?[0-9]+)?$`)

// checkNumeral refuses text, or a list with text, that spells a number past the limits.
func checkNumeral(_ *hcl.EvalContext, v cty.Value) error {
	for _, v := range cty.DeepValues(v) {
		if v.Type() == cty.String && v.IsKnown() && !v.IsNull() && !withinLimits(v.AsString()) && numeral.MatchString(v.AsString()) {
			return errNumber
		}
	}
	return nil
}

// withinLimits reports whether HCL holds the number that text spells exactly, and at small cost.
func withinLimits(text string) bool {
	if i := strings.IndexAny(text, "eEpP"); i >= 0 {
		if exponent, err := strconv.Atoi(text[i+1:]); err != nil || max(exponent, -exponent) > maxExponent {
			return false
		}
		text = text[:i]
	}
	digits := strings.Trim(text, "+-0.")
	return len(text) <= maxExponent && len(digits)-strings.Count(digits, ".") <= maxDigits
}
