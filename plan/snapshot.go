package plan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/internal/state"
	"kayak/schema"
)

// snapshot returns cfg in the form that is stored and compared.
func snapshot(cfg *schema.Config, key state.Key) *state.Applied {
	s := snapshotter{new(state.Applied), key, newWorkDir()}
	for _, conn := range cfg.Connections {
		s.Blocks = append(s.Blocks, s.block(conn.Header()))
		if conn, ok := conn.(*schema.FileConnection); ok {
			s.notePath(conn.Root)
		}
	}
	for _, pl := range cfg.Pipelines {
		b := s.block(&pl.Block)
		for _, in := range pl.Inputs {
			b.Blocks = append(b.Blocks, s.input(in))
		}
		for _, step := range pl.Steps {
			b.Blocks = append(b.Blocks, s.block(step.Header()))
		}
		for _, out := range pl.Outputs {
			b.Blocks = append(b.Blocks, s.output(out))
		}
		s.Blocks = append(s.Blocks, b)
	}
	return s.Applied
}

type snapshotter struct {
	*state.Applied
	key state.Key
	wd  workDir
}

func (s snapshotter) block(from *schema.Block) block {
	b := block{Type: from.Type, Kind: from.Kind, Name: from.Name}
	defaults := make([]state.Setting, 0, 32)
	for _, declared := range from.Settings() {
		setting := state.Setting{Name: declared.Name, Sensitive: declared.Sensitive}
		if declared.Sensitive {
			setting.Origins = s.hashEach(from.Origins(declared.Name))
		}
		switch {
		case declared.Unknown:
		case declared.Sensitive:
			setting.Value = s.key.Hash(declared.Secret.Reveal())
		default:
			setting.Value = declared.Value
		}
		if !declared.Default {
			b.Settings = append(b.Settings, setting)
		} else if declared.Value != "null" {
			defaults = append(defaults, setting)
		}
	}
	if len(defaults) > 0 {
		b.Defaults = 1 + slices.IndexFunc(s.Defaults, func(set []state.Setting) bool { return slices.Equal(set, defaults) })
		if b.Defaults == 0 {
			s.Defaults = append(s.Defaults, slices.Clone(defaults))
			b.Defaults = len(s.Defaults)
		}
	}
	return b
}

func (s snapshotter) notePath(path string) {
	if !filepath.IsAbs(path) {
		s.WorkDir = string(s.wd)
	}
}

func (s snapshotter) hashEach(texts []string) string {
	hashes := make([]string, len(texts))
	for i, text := range texts {
		hashes[i] = s.key.Hash(text)
	}
	return strings.Join(hashes, " ")
}

func (s snapshotter) input(in schema.Input) block {
	b := s.block(in.Header())
	switch in := in.(type) {
	case *schema.FileInput:
		b.Glob = s.wd.glob(in.Path)
		s.notePath(in.Path)
	case *schema.HTTPInput:
		b.Port, b.Route = portHash(s.key, in.Listen), in.Path
	case *schema.KafkaInput:
		if in.Known("connection") {
			b.Connection, b.Access = in.Connection.Address(), topicsHash(s.key, in)
		}
	}
	return b
}

func (s snapshotter) output(out schema.Output) block {
	b := s.block(out.Header())
	if !out.Header().Known("connection") {
		return b // in a baseline that lacks a variable
	}
	conn, _ := out.Target()
	at := locate(out, s.wd.path)
	b.Connection, b.Place = conn.Header().Address(), at.path
	if conn, ok := conn.(schema.Bucket); ok {
		b.Place, b.Access = s.key.Hash(at.bucket, at.path), outputHash(s.key, conn, out)
	}
	return b
}

// outputHash is the same for outputs that one probe answers for.
func outputHash(key state.Key, conn schema.Bucket, out schema.Output) string {
	storage := schema.StorageOf(out)
	return accessHash(key, conn, outputDir(out), storage.Class, storage.Encryption, storage.KMSKeyID)
}

// accessHash is the same for whatever reaches the same places with one key.
func accessHash(key state.Key, conn schema.Connection, places ...string) string {
	parts := slices.Clone(places)
	for _, s := range conn.Header().Settings() {
		// Leaving defaults out keeps the hash as it is when kayak gains a setting.
		if !s.Default {
			parts = append(parts, s.Name, s.Value, s.Secret.Reveal())
		}
	}
	return key.Hash(parts...)
}

// workDir makes paths absolute by their spelling alone, with no system call.
type workDir string

func newWorkDir() workDir {
	// Without one, the check of each relative path fails.
	wd, _ := os.Getwd()
	return workDir(wd)
}

func (wd workDir) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join("/", string(wd), name)
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

func (wd workDir) glob(pattern string) string {
	base, rest := doublestar.SplitPattern(pattern)
	return filepath.Join(globEscaper.Replace(wd.path(base)), rest)
}
