// Package baseline loads another version of the declarations, to plan against.
package baseline

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"kayak/schema"
)

// FromDir loads the declarations in other as if they stood in dir, so that
// path.module is no difference. Its diagnostics are warnings.
func FromDir(other, dir string, opts schema.Options) (*schema.Config, hcl.Diagnostics, error) {
	if _, err := os.ReadDir(other); err != nil {
		return nil, nil, fmt.Errorf("%w: name a directory, which may be empty, that holds the earlier declarations", err)
	}
	opts.FS = os.DirFS(other)
	cfg, diags := load(dir, opts)
	return cfg, diags, nil
}

// FromRef loads dir, and the var files that git tracks, as a commit has them.
// Its diagnostics are warnings.
func FromRef(ctx context.Context, ref, dir string, opts schema.Options) (*schema.Config, hcl.Diagnostics, error) {
	tree, err := openTree(ctx, dir, ref)
	if err != nil {
		return nil, nil, err
	}
	opts.FS, opts.VarFiles = tree, slices.Clone(opts.VarFiles)
	for i, path := range opts.VarFiles {
		// Load looks in the tree only for what lies in dir.
		if name, ok := tree.adopt(path); ok {
			opts.VarFiles[i] = filepath.Join(dir, name)
		}
	}
	cfg, diags := load(dir, opts)
	return cfg, diags, tree.close()
}

// load never fails, since a change that mends the baseline must be able to pass.
func load(dir string, opts schema.Options) (*schema.Config, hcl.Diagnostics) {
	if names, _ := fs.Glob(opts.FS, "[^.]*.hcl"); len(names) == 0 { // only a bad pattern is an error
		return &schema.Config{}, nil
	}
	cfg, diags := schema.Load(dir, opts)
	// It may need secrets, and then variables, that the change does away with.
	for _, relax := range []*bool{&opts.NoSecrets, &opts.UnsetVars} {
		if diags.HasErrors() && !*relax {
			*relax = true
			cfg, diags = schema.Load(dir, opts)
		}
	}
	i := slices.IndexFunc(diags, func(d *hcl.Diagnostic) bool { return d.Severity == hcl.DiagError })
	if i < 0 {
		return cfg, nil
	}
	first := cfg.Describe(diags[i])
	if first.File != "" {
		first.Summary += fmt.Sprintf(", in its %s on line %d", filepath.Base(first.File), first.Line)
	}
	return &schema.Config{}, hcl.Diagnostics{{
		Severity: hcl.DiagWarning,
		Summary:  "The baseline does not load",
		Detail:   first.Summary + ". Every declaration shows as added, and a renamed pipeline would go unnoticed. For a true comparison, name a baseline that is valid.",
	}}
}
