// Command bench runs the kayak binary beside whichever of its peers are on
// PATH, and prints a Markdown table. docs/performance.md gives the method, and
// jobs.go the jobs. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// fullRows is the size that the goals are set for.
const fullRows = 1_000_000

type options struct {
	run    string
	rows   int
	runs   int
	kayak  string
	inputs string
}

func main() {
	var o options
	flag.StringVar(&o.run, "run", "", "run only the jobs whose names match `REGEXP`")
	flag.IntVar(&o.rows, "rows", fullRows, "rows of the main job; every other size and duration scales with it")
	flag.IntVar(&o.runs, "runs", 3, "runs of each program, of which the median is shown")
	flag.StringVar(&o.kayak, "kayak", "", "measure the binary at `PATH` instead of building one")
	flag.StringVar(&o.inputs, "inputs", "", "keep the generated inputs in `DIR`, and reuse those that are there")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) error {
	if o.rows < 1 || o.runs < 1 {
		return errors.New("-rows and -runs must be at least 1")
	}
	pattern, err := regexp.Compile(o.run)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	chosen := slices.DeleteFunc(jobs(), func(j job) bool { return !pattern.MatchString(j.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no job matches %q: bench/jobs.go has their names", o.run)
	}
	dir, err := os.MkdirTemp("", "kayak-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b, err := newBench(ctx, o, dir)
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "%s\n\n%s", b.describe(ctx), tableHeader)
	var errs []error
	for _, j := range chosen {
		results := b.runJob(ctx, j)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		printJob(out, j, results)
		for _, r := range results {
			if r.err != nil {
				errs = append(errs, fmt.Errorf("%s: %s: %w", j.name, r.program.name, r.err))
			}
		}
	}
	return errors.Join(errs...)
}

// newBench settles where things are, and builds kayak unless a binary was given.
func newBench(ctx context.Context, o options, dir string) (b *bench, err error) {
	if o.inputs == "" {
		o.inputs = filepath.Join(dir, "inputs")
	}
	if o.kayak == "" {
		o.kayak = filepath.Join(dir, "kayak")
		build := exec.CommandContext(ctx, "go", "build", "-o", o.kayak, "kayak/cmd/kayak")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("build kayak: %w: %s", err, out)
		}
	}
	// The programs run in other directories.
	for _, path := range []*string{&o.inputs, &o.kayak} {
		if *path, err = filepath.Abs(*path); err != nil {
			return nil, err
		}
	}
	return &bench{options: o, dir: dir}, os.MkdirAll(o.inputs, 0o755)
}
