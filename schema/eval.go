package schema

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

var (
	// roots are the names that a reference starts with, the environment's aside.
	roots = []string{"var", "local", "each", "connection", "path"}
	// connectionRef is the type of connection.KIND.NAME. It holds that address.
	connectionRef = cty.Capsule("connection", reflect.TypeFor[string]())
)

// scope is what one expression refers to.
type scope struct {
	hcl.EvalContext
	members     map[string]map[string]cty.Value // by root, then by name
	supplied    []string                        // further roots, whose values the caller has
	makesSecret bool                            // it calls a function whose result is sensitive
}

// eval returns the value of expr. After an error, which it reports, the value
// is unknown, so that nothing that depends on it is reported too.
func (l *loader) eval(expr hclsyntax.Expression, each *instance, credential bool) cty.Value {
	if v, ok := literal(expr); ok {
		return v
	}
	s, ok := l.scopeOf(expr, each)
	if !ok {
		return cty.DynamicVal
	}
	v, diags := expr.Value(&s.EvalContext)
	for _, d := range diags {
		l.report(l.explain(d, s, credential))
	}
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return s.restoreMarks(v)
}

// literal returns the value of a plain number, bool or string.
func literal(expr hclsyntax.Expression) (cty.Value, bool) {
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		expr = template.Parts[0]
	}
	if e, ok := expr.(*hclsyntax.LiteralValueExpr); ok {
		return e.Val, true
	}
	return cty.NilVal, false
}

// scopeOf checks every name in expr, also in a branch that is not taken. It
// leaves out those that the caller supplies.
func (l *loader) scopeOf(expr hclsyntax.Expression, each *instance, supplied ...string) (*scope, bool) {
	s := &scope{supplied: supplied, members: map[string]map[string]cty.Value{}}
	s.Variables, s.Functions = map[string]cty.Value{}, l.functions
	ok := true
	for _, ref := range expr.Variables() {
		ok = l.resolve(s, ref, each) && ok
	}
	for root, members := range s.members {
		s.Variables[root] = cty.ObjectVal(members)
	}
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall {
			s.makesSecret = s.makesSecret || call.Name == "file" || call.Name == "sensitive"
			if _, exists := l.functions[call.Name]; !exists {
				l.errorf(call.NameRange, "Unknown function", "There is no function of this name. %s", suggest(call.Name, functionNames()))
				ok = false
			}
		}
		return nil
	})
	return s, ok
}

// resolve adds the target of ref to s, and reports whether there is one.
func (l *loader) resolve(s *scope, ref hcl.Traversal, each *instance) bool {
	root := ref.RootName()
	switch {
	case slices.Contains(s.supplied, root):
		return true
	case slices.Contains(rowRoots, root):
		l.errorf(ref[0].SourceRange(), "No row here", "%s is known only in where, set and partition_by. In keep and drop, name a field in quotes: \"user.email\".", root)
		return false
	case isEnvName(root):
		// An unset one is left to the evaluation, so that try can catch it.
		if v, set := l.env(root); set {
			s.Variables[root] = v
		}
		return true
	case !slices.Contains(roots, root):
		// The name may be a credential that lacks its quotes, so it is not repeated.
		known := slices.Concat(s.supplied, roots)
		advice := "Put text in quotes. A reference starts with " + orList(known) + ", or is an upper-case name from the environment."
		if closest(root, known) != "" && len(ref) > 1 {
			advice = suggest(root, known)
		}
		l.errorf(ref[0].SourceRange(), "Unknown name", "Nothing has this name. %s", advice)
		return false
	case root == "connection":
		s.Variables[root] = l.connections
		return l.checkConnectionRef(ref)
	case len(ref) == 1:
		l.errorf(ref.SourceRange(), "Incomplete reference", "Follow it with a name, as in %s.NAME.", root)
		return false
	}
	name := stepNames(ref[:2])[1]
	v, ok := l.member(root, name, each, ref.SourceRange())
	if ok {
		if s.members[root] == nil {
			s.members[root] = map[string]cty.Value{}
		}
		s.members[root][name] = v
	}
	return ok
}

func (l *loader) member(root, name string, each *instance, at hcl.Range) (cty.Value, bool) {
	switch root {
	case "var":
		if v, ok := l.variables[name]; ok {
			return v.value, true
		}
		l.undeclared(at, "variable", name, sortedKeys(l.variables))
	case "local":
		if _, ok := l.locals[name]; ok {
			return l.localValue(name, at), true
		}
		l.undeclared(at, "local", name, sortedKeys(l.locals))
	case "path":
		if name == "module" {
			return cty.StringVal(l.Dir), true
		}
		l.errorf(at, "Unknown path", `There is only path.module. Did you mean "module"?`)
	case "each":
		switch {
		case each == nil:
			l.errorf(at, "No for_each here", "each is known only in the inputs and outputs of a pipeline that has for_each.")
		case name == "key":
			return each.key, true
		case name == "value":
			return each.value, true
		default:
			l.errorf(at, "Unknown part of each", "each has a key and a value. %s", suggest(name, []string{"key", "value"}))
		}
	}
	return cty.NilVal, false
}

func (l *loader) undeclared(at hcl.Range, what, name string, declared []string) {
	if !l.broken && !l.refused[name] {
		l.errorf(at, "Unknown "+what, "No %s is named %q. %s", what, name, suggest(name, declared))
	}
}

// declareConnections makes the connections known by address, which is all that
// an expression sees of them.
func (l *loader) declareConnections(blocks []*hclsyntax.Block) {
	byKind := map[string]cty.Value{}
	for _, kind := range kindNames("connection") {
		byName := map[string]cty.Value{}
		for _, block := range blocks {
			if block.Labels[0] == kind {
				byName[block.Labels[1]] = cty.CapsuleVal(connectionRef, new("connection."+kind+"."+block.Labels[1]))
			}
		}
		byKind[kind] = cty.ObjectVal(byName)
	}
	l.connections = cty.ObjectVal(byKind)
}

// checkConnectionRef checks as much of a reference as is not computed.
func (l *loader) checkConnectionRef(ref hcl.Traversal) bool {
	ref = ref[:min(len(ref), 3)]
	if _, diags := ref[1:].TraverseRel(l.connections); !diags.HasErrors() {
		return true
	}
	steps := stepNames(ref)
	name := steps[len(steps)-1]
	if l.broken || l.refused[name] {
		return false
	}
	written := "connection." + steps[1]
	if len(steps) == 3 {
		written += "." + name
	}
	var addresses []string
	for kind, byName := range l.connections.Elements() {
		for other := range byName.Elements() {
			addresses = append(addresses, "connection."+kind.AsString()+"."+other.AsString())
		}
	}
	l.errorf(ref.SourceRange(), "Unknown connection", "%s is not declared. %s", written, suggest(written, addresses))
	return false
}
