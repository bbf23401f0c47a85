package main

import (
	"os"

	"kayak/schema"
)

func (f *commonFlags) schemaOptions() schema.Options {
	return schema.Options{Vars: f.vars, VarFiles: f.varFiles}
}

// load loads the declarations in dir and prints their diagnostics. If any is an
// error, it returns exitError.
func (f *commonFlags) load(dir string, opts schema.Options) (*schema.Config, error) {
	config, diags := schema.Load(dir, opts)
	config.WriteDiagnostics(os.Stderr, diags, f.color(os.Stderr))
	if diags.HasErrors() {
		return nil, exitError
	}
	return config, nil
}
