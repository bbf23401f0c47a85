package schema

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Options says where Load finds what the declarations refer to.
type Options struct {
	Vars     []string                    // NAME=VALUE; these win over VarFiles, and those over KAYAK_VAR_name
	VarFiles []string                    // a later one wins
	Env      func(string) (string, bool) // nil is os.LookupEnv
	// NoSecrets reads no secret: a setting that depends on one is unknown.
	// Only settings that may be sensitive can end up so.
	NoSecrets bool
	// UnsetVars makes a variable without a value unknown instead of an error.
	// Any setting can then be unknown, and so only the diagnostics are of use.
	UnsetVars bool
	// FS, if set, holds another version of the directory, to read instead.
	// Values for variables that this version does not declare are ignored.
	FS fs.FS
}

// loader holds the state of one call of Load.
type loader struct {
	*Config
	diags    hcl.Diagnostics
	reported map[reportKey]bool

	declared    map[string]hcl.Range // by address
	variables   map[string]*variable
	locals      map[string]*local
	evaluating  []string  // the locals being evaluated, outermost first
	connections cty.Value // what the name connection stands for
	functions   map[string]function.Function
	secretFiles map[string]secretFile
	loops       loopMeter

	// A reference that finds nothing is no further error if its target may be
	// in a file that did not parse, or has a name of a block that was refused.
	broken  bool
	refused map[string]bool
}

var topLevel = []string{"connection", "pipeline", "variable", "locals", "moved"}

// Load reads and checks the declarations in dir, and reports all errors at
// once. The Config is never nil, but after an error it is good only for its
// Sources, for Stale, and for showing diagnostics.
func Load(dir string, opts Options) (*Config, hcl.Diagnostics) {
	l := newLoader(dir, opts)
	blocks := l.readDeclarations()

	l.declareLocals(blocks["locals"])
	l.declareConnections(blocks["connection"])
	l.loadVariables(blocks["variable"])
	l.evaluateLocals()
	for _, block := range blocks["connection"] {
		if c, ok := l.decode(block, block.Labels[1], nil).(Connection); ok {
			l.Connections = append(l.Connections, c)
		}
	}
	slices.SortFunc(l.Connections, func(a, b Connection) int { return strings.Compare(a.Header().Address(), b.Header().Address()) })

	unexpanded := l.loadPipelines(blocks["pipeline"])
	l.checkSharedInputs()
	slices.SortFunc(l.Pipelines, func(a, b *Pipeline) int { return strings.Compare(a.Name, b.Name) })
	l.loadMoves(blocks["moved"], unexpanded)
	l.loops.check(l)
	return l.Config, l.sortedDiagnostics()
}

func newLoader(dir string, opts Options) *loader {
	if opts.Env == nil {
		opts.Env = os.LookupEnv
	}
	l := &loader{
		Config:      &Config{Dir: dir, opts: opts, files: map[string]*file{}},
		reported:    map[reportKey]bool{},
		declared:    map[string]hcl.Range{},
		variables:   map[string]*variable{},
		locals:      map[string]*local{},
		secretFiles: map[string]secretFile{},
		refused:     map[string]bool{},
	}
	l.functions = l.allFunctions()
	return l
}

// list returns the declaration files, of which there must be one.
func (l *loader) list() []string {
	var err error
	if l.listed, err = listFiles(l.Dir, l.opts); err != nil {
		l.broken = true
		l.fail("Cannot read the declarations", "%s. Name the directory that holds the *.hcl files.", sentence(err))
	} else if len(l.listed) == 0 {
		l.broken = true
		l.fail("No declarations", "There is no *.hcl file in %s. Name the directory that holds them, or run kayak init to write an example.", l.Dir)
	}
	return l.listed
}

// readDeclarations returns the well-formed top-level blocks, by type.
func (l *loader) readDeclarations() map[string][]*hclsyntax.Block {
	blocks := map[string][]*hclsyntax.Block{}
	for _, path := range l.list() {
		f, _ := l.readFile(path)
		if f == nil {
			continue
		}
		l.checkNames(f.body, nil, topLevel)
		for _, block := range f.body.Blocks {
			if slices.Contains(topLevel, block.Type) && l.checkLabels(block) && l.declare(l.declared, block) {
				blocks[block.Type] = append(blocks[block.Type], block)
				continue
			}
			for _, label := range block.Labels {
				l.refused[label] = true
			}
			if closest(block.Type, topLevel) == "locals" {
				for name := range block.Body.Attributes {
					l.refused[name] = true
				}
			}
		}
	}
	return blocks
}
