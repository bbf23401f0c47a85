package schema

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"kayak/internal/funcs"
)

type mark string

// sensitive marks a secret, and cty passes it on to all that is computed from one.
const sensitive mark = "sensitive"

// origin marks a secret with the environment variable or the file that it is from.
type origin string

var (
	unreadSecret = cty.UnknownVal(cty.String).Mark(sensitive)
	envName      = regexp.MustCompile(`^_*[A-Z][A-Z0-9_]*$`)
)

func isEnvName(name string) bool { return name[0] < 'a' && envName.MatchString(name) }

// looksLikeKey reports whether an upper-case name is more likely a credential
// without its quotes, such as an AWS access key, than a name in the environment.
func looksLikeKey(name string) bool {
	return !strings.Contains(name, "_") && (len(name) >= 16 || len(name) >= 7 && strings.ContainsAny(name, "0123456789"))
}

func (l *loader) env(name string) (v cty.Value, set bool) {
	if l.opts.NoSecrets {
		return unreadSecret.Mark(origin(name)), true
	}
	text, set := l.opts.Env(name)
	return l.markSecret(cty.StringVal(text)).Mark(origin(name)), set
}

// markSecret marks v as sensitive, and has its text redacted from now on.
func (l *loader) markSecret(v cty.Value) cty.Value {
	plain, _ := v.UnmarkDeep()
	for _, leaf := range cty.DeepValues(plain) {
		if leaf.Type() == cty.String || leaf.Type() == cty.Number {
			l.redactor.Add(keyText(leaf))
		}
	}
	return v.Mark(sensitive)
}

// allFunctions adds, to the pure functions, those that deal in secrets.
func (l *loader) allFunctions() map[string]function.Function {
	all := funcs.All()
	all["file"], all["sensitive"] = l.fileFunc(), l.sensitiveFunc()
	return all
}

var functionNames = sync.OnceValue(func() []string { return sortedKeys(new(loader).allFunctions()) })

// secretFile is the outcome of reading a file once, for every call of file().
type secretFile struct {
	value cty.Value
	err   error
}

// unreadable is an error of file() whose text is safe to show.
type unreadable struct{ error }

// errSecretPath quotes no path, since that may be the secret's own text.
var errSecretPath = unreadable{errors.New("cannot read the file whose path comes from a secret: check that it is a readable text file, or drop file() if the secret is the content itself")}

func (l *loader) fileFunc() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "path", Type: cty.String, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}},
		Type:   function.StaticReturnType(cty.String),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			arg, marks := args[0].Unmark()
			if !arg.IsKnown() {
				return unreadSecret.WithMarks(marks), nil
			}
			path := arg.AsString()
			absolute, _ := filepath.Abs(path) // without a working directory, all files look alike
			if l.opts.NoSecrets {
				return unreadSecret.Mark(origin(absolute)).WithMarks(marks), nil
			}
			f, ok := l.secretFiles[path]
			if !ok {
				f.value, f.err = l.readSecret(path)
				l.secretFiles[path] = f
			}
			switch {
			case f.err != nil && len(marks) > 0:
				return cty.NilVal, errSecretPath
			case f.err != nil:
				return cty.NilVal, f.err
			}
			return f.value.Mark(origin(absolute)).WithMarks(marks), nil
		},
	})
}

func (l *loader) readSecret(path string) (cty.Value, error) {
	data, err := l.read(path)
	if err != nil {
		return cty.NilVal, unreadable{err}
	}
	text := decodeText(data)
	if !utf8.Valid(text) {
		return cty.NilVal, unreadable{fmt.Errorf("cannot read %s: it is not UTF-8 text", path)}
	}
	// Editors and echo end a file with a line break that is no part of the secret.
	if line, ok := bytes.CutSuffix(text, []byte("\n")); ok {
		text = bytes.TrimSuffix(line, []byte("\r"))
	}
	return l.markSecret(cty.StringVal(string(text))), nil
}

func (l *loader) sensitiveFunc() function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{{Name: "value", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowNull: true, AllowDynamicType: true}},
		Type:   func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
		Impl:   func(args []cty.Value, _ cty.Type) (cty.Value, error) { return l.markSecret(args[0]), nil },
	})
}

// holdsSecret reports whether there is a secret anywhere in s.
func (s *scope) holdsSecret() bool {
	return s.makesSecret || cty.ObjectVal(s.Variables).ContainsMarked()
}

// restoreMarks marks the unknown parts of v if only unread secrets can have made
// them so. Some functions, try among them, drop the marks of what is unknown.
func (s *scope) restoreMarks(v cty.Value) cty.Value {
	if !hasPublicUnknown(v) || hasPublicUnknown(cty.ObjectVal(s.Variables)) || !s.holdsSecret() {
		return v
	}
	v, _ = cty.Transform(v, func(_ cty.Path, part cty.Value) (cty.Value, error) { // this function never fails
		if !part.IsKnown() {
			part = part.Mark(sensitive)
		}
		return part, nil
	})
	return v
}

func hasPublicUnknown(v cty.Value) bool {
	if v.IsMarked() || v.IsNull() {
		return false
	}
	if v.IsKnown() && v.CanIterateElements() {
		for _, element := range v.Elements() {
			if hasPublicUnknown(element) {
				return true
			}
		}
	}
	return !v.IsKnown()
}
