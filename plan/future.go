package plan

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kayak/internal/state"
	"kayak/outputs/format"
	"kayak/outputs/part"
	"kayak/schema"
)

// futureFiles returns a real path of each form that an output would write.
func (p *planner) futureFiles(pl *place) (files []string) {
	switch out := pl.output.(type) {
	case *schema.FileOutput:
		for _, folder := range p.futureFolders(out.PartitionNames()) {
			files = append(files, futureParts(filepath.Join(pl.path, folder), format.Extension(state.Encoding(out.Encoding)))...)
		}
		return files
	case *schema.RollingFileOutput:
		if out.Rotate != nil {
			return []string{pl.path, part.BackupName(pl.path, time.Now().UTC())}
		}
	}
	return []string{pl.path}
}

// futureFolders returns a partition folder with those names, and one for each
// glob that asks for particular values.
func (p *planner) futureFolders(names []string) []string {
	folderFor := func(glob string) string {
		levels := make([]string, len(names))
		for i, name := range names {
			levels[i] = name + "=0"
			if _, rest, named := strings.Cut(glob, "/"+name+"="); named {
				value, _, _ := strings.Cut(rest, "/")
				levels[i] = name + "=" + wildcard.ReplaceAllStringFunc(value, instanceOf)
			}
		}
		return filepath.Join(levels...)
	}
	folders := []string{folderFor("")}
	if len(names) == 0 {
		return folders
	}
	for _, glob := range p.partitionGlobs() {
		folders = append(folders, folderFor(glob))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// globsWithValues returns the inputs' globs that may name a partition.
func (p *planner) globsWithValues() (globs []string) {
	for _, pl := range p.cfg.Pipelines {
		for _, in := range fileInputs(pl) {
			if strings.Contains(in.Path, "=") {
				globs = append(globs, "/"+in.Path)
			}
		}
	}
	return globs
}

var wildcard = regexp.MustCompile(`[*?]|\[[^]]+]|\{[^}]*}`)

// instanceOf returns text that a wildcard is likely to match.
func instanceOf(wildcard string) string {
	if wildcard[0] == '{' {
		first, _, _ := strings.Cut(strings.Trim(wildcard, "{}"), ",")
		return first
	} else if wildcard[0] == '[' && !strings.ContainsAny(wildcard[1:2], "^!") {
		return wildcard[1:2]
	}
	return "0"
}

func futureParts(dir, extension string) []string {
	stem := filepath.Join(dir, part.PlainName(state.Stamp{Sequence: 1, Opened: time.Now()}, ""))
	return []string{stem + extension, stem + "-0123456789abcdef0123" + extension}
}
