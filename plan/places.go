package plan

import (
	"fmt"
	"path"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"

	"kayak/outputs/part"
	"kayak/schema"
)

// place is where an output's rows land: a directory of parts, or a fixed file.
type place struct {
	spot
	pipeline *schema.Pipeline
	output   schema.Output
}

// spot is a path that two spellings of one place have in common.
type spot struct {
	bucket string // with its endpoint; empty for the disk
	path   string // absolute, and free of symbolic links
}

func (s spot) parent() spot { return spot{s.bucket, path.Dir(s.path)} }

func (pl *place) address() string { return within(pl.pipeline, pl.output.Header()) }

// String is the place as it is declared.
func (pl *place) String() string {
	conn, to := pl.output.Target()
	if conn, ok := conn.(*schema.FileConnection); ok {
		return filepath.Join(conn.Root, to)
	}
	return conn.(schema.Bucket).URL() + pl.path
}

// places returns those of all outputs, in the order declared.
func (p *planner) places() (places []*place) {
	for _, pl := range p.cfg.Pipelines {
		for _, out := range pl.Outputs {
			places = append(places, &place{locate(out, p.realPath), pl, out})
		}
	}
	return places
}

// locate finds an output's spot, with resolve to make a path on disk absolute.
func locate(out schema.Output, resolve func(string) string) (s spot) {
	switch conn, to := out.Target(); conn := conn.(type) {
	case *schema.FileConnection:
		s.path = resolve(conn.Root + "/" + to)
	case schema.Bucket:
		s = spot{conn.Identity(), path.Join("/", to)}
	}
	return s
}

// isFixed reports whether out writes to one name, and not parts to a directory.
func isFixed(out schema.Output) bool { return schema.PartsOf(out) == nil }

// outputDir returns the directory that out writes in, under its connection.
func outputDir(out schema.Output) string {
	dir, _ := schema.Location(out)
	return dir
}

// pathAt returns where an output's path or prefix is written.
func pathAt(out schema.Output) hcl.Range {
	if hasPrefix(out) {
		return out.Header().At("prefix")
	}
	return out.Header().At("path")
}

// hasPrefix reports whether out writes parts to a bucket.
func hasPrefix(out schema.Output) bool {
	conn, _ := out.Target()
	_, inBucket := conn.(schema.Bucket)
	return inBucket && !isFixed(out)
}

// refuseCollisions refuses each fixed file whose name another output needs.
func (p *planner) refuseCollisions(places []*place) {
	collide := func(file *place, why string, other *place) {
		p.refuse(pathAt(file.output), "Two outputs claim one file", fmt.Sprintf(
			"%s writes to %s, which %s %s (%s). Give one of them another path.", file.address(), file, why, other.address(), position(pathAt(other.output))))
	}
	files, dirs := map[spot]*place{}, map[spot]*place{}
	for _, pl := range places {
		switch {
		case !isFixed(pl.output):
			dirs[pl.spot] = pl
		case files[pl.spot] != nil:
			collide(pl, "is also the file of", files[pl.spot])
		default:
			files[pl.spot] = pl
		}
	}
	for _, pl := range places {
		dir := pl.spot
		if isFixed(pl.output) {
			dir = pl.parent()
			if other := dirs[dir]; other != nil && part.IsName(path.Base(pl.path)) {
				collide(pl, "is named like a part of", other)
			}
			if name, ok := part.BackupOf(pl.path); ok {
				if other := files[spot{pl.bucket, name}]; other != nil && other.output.Header().Kind == "rolling_file" {
					collide(pl, "is named like a backup of", other)
				}
			}
		}
		// Stores that keep objects as files cannot have both a and a/b either.
		for ; len(files) > 0 && dir.path != "/"; dir = dir.parent() {
			if file := files[dir]; file != nil {
				collide(file, "has to be a directory for", pl)
			}
		}
	}
}

func position(at hcl.Range) string { return fmt.Sprintf("%s line %d", at.Filename, at.Start.Line) }
