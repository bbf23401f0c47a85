package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"kayak/internal/disk"
	"kayak/internal/testkit/rowgen"
)

// input is a generated file.
type input struct {
	name  string
	shape rowgen.Shape
	rows  int // in the full run
	// kayak converts the rows beforehand if these are set.
	as      format
	perFile int // rows; the input is then a directory
}

// in returns the same rows in another format.
func (in input) in(f format) input {
	in.as = f
	return in
}

// split returns the same rows in many files.
func (in input) split(perFile int) input {
	in.perFile = perFile
	return in
}

// link makes the input the trial's file "in", and returns its size.
func (t *trial) link(in input) (size int64, err error) {
	path, err := t.generate(in)
	if err != nil {
		return 0, err
	}
	for _, f := range filesAt(path) {
		size += f.Size()
	}
	return size, os.Symlink(path, t.path("in"))
}

// generate returns the path of an input, which it writes unless it is there.
func (t *trial) generate(in input) (string, error) {
	rows := t.scaled(in.rows)
	path := filepath.Join(t.inputs, fmt.Sprintf("%s-%d%s%s%.0d", in.name, rows, in.as.name, in.as.compression, in.perFile))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if in.as != (format{}) || in.perFile > 0 {
		return path, t.try(t.ctx, func(t *trial) error { return t.convert(in, path) })
	}
	f, err := os.Create(path + ".new")
	if err != nil {
		return "", err
	}
	if err := errors.Join(rowgen.Write(f, in.shape, rows, 1), disk.SyncClose(f)); err != nil {
		return "", err
	}
	return path, os.Rename(f.Name(), path)
}

func (t *trial) convert(in input, path string) error {
	c := conversion{from: in.in(format{}).split(0), to: in.as, writing: everyRows(in.perFile)}
	if _, err := c.withKayak(t); err != nil {
		return err
	}
	if in.perFile > 0 {
		return os.Rename(t.path("out/rows"), path)
	}
	return os.Rename(t.files("out")[0].path, path)
}

// rowsWith returns how many rows of an input contain text.
func (t *trial) rowsWith(in input, text string) (n int, err error) {
	if text == "" {
		return t.scaled(in.rows), nil
	}
	path, err := t.generate(in.in(format{}))
	if err != nil {
		return 0, err
	}
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return countLines(f, text)
}
