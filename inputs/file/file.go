// Package file follows the files that a pipeline's globs match.
package file

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"kayak/inputs"
	"kayak/internal/batch"
	"kayak/internal/notify"
	"kayak/internal/state"
	"kayak/schema"
)

// Shared is what the file inputs of all pipelines have in common.
type Shared struct{ hub *notify.Hub }

// NewShared is called once in a process.
func NewShared(hub *notify.Hub) *Shared { return &Shared{hub: hub} }

// Found is what one input block would read.
type Found struct {
	Input      *schema.FileInput
	Files      []string // those that it matches, readable or not
	Unreadable []error  // each names its file or directory
	Bytes      int64    // in Files
	Unread     int64    // what a start from the cursors would read
}

// Survey reports on each of ins, in order, and changes nothing.
func Survey(ins []*schema.FileInput, cursors state.Cursors, _ string) []Found {
	found := make([]Found, len(ins))
	for i, in := range ins {
		f := &found[i]
		f.Input = in
		f.Files, _ = doublestar.FilepathGlob(in.Path, doublestar.WithFilesOnly())
		for _, path := range f.Files {
			if info, err := os.Stat(path); err == nil {
				f.Bytes += info.Size()
				f.Unread += info.Size() - cursors.Files[info.Sys().(*syscall.Stat_t).Ino].Offset
			}
		}
	}
	return found
}

// Matches reports whether in would read a file at path, which need not exist.
func Matches(in *schema.FileInput, path string) bool {
	pattern, _ := filepath.Abs(in.Path)
	path, _ = filepath.Abs(path)
	return doublestar.PathMatchUnvalidated(pattern, path)
}

// New returns the one input for all the file blocks of a pipeline.
func New(ins []*schema.FileInput, env inputs.Env, _ *Shared) inputs.Input {
	return &tail{ins: ins, env: env}
}

type tail struct {
	ins []*schema.FileInput
	env inputs.Env
}

func (t *tail) Lag() int64 { return 0 }

func (t *tail) Run(ctx context.Context, sink inputs.Sink) error {
	for {
		for _, found := range Survey(t.ins, t.env.Cursors, t.env.StateDir) {
			for _, path := range found.Files {
				if err := t.read(ctx, sink, path); err != nil && ctx.Err() == nil {
					return err
				}
			}
		}
		if t.env.Once {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (t *tail) read(ctx context.Context, sink inputs.Sink, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	id := info.Sys().(*syscall.Stat_t).Ino
	for {
		cursor := t.env.Cursors.Files[id]
		b := batch.New(path)
		if cap(b.Data) < batch.Size {
			b.Data = make([]byte, batch.Size)
		}
		n, err := f.ReadAt(b.Data[:batch.Size], cursor.Offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if b.Data = b.Data[:bytes.LastIndexByte(b.Data[:n], '\n')+1]; len(b.Data) == 0 {
			b.Release()
			return nil
		}
		b.Start.Offset, b.Decode = cursor.Offset, batch.DecodeNDJSON
		b.Advance = func(c *state.Cursors) {
			if c.Files == nil {
				c.Files = map[uint64]state.FileCursor{}
			}
			c.Files[id] = cursor
		}
		cursor.Path, cursor.Offset = path, cursor.Offset+int64(len(b.Data))
		b.Advance(&t.env.Cursors)
		if err := sink.Send(ctx, b); err != nil {
			return err
		}
	}
}
