// Package file is the destination that stores parts under a directory.
package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"kayak/internal/disk"
	"kayak/internal/sandbox"
	"kayak/outputs"
)

// Destination is a root directory. It holds no handle, so each call finds the
// directories as they are then, and creates those that are missing.
//
// An object is written to a work file and then linked to its name, which
// replaces nothing. Until Release, the work file's link proves whose the name is.
type Destination struct {
	Sandbox sandbox.Sandbox
	Root    string
	// Owner tells one pipeline's work files from those of others.
	Owner string
	Mode  fs.FileMode
}

// CanReadBack implements outputs.Destination.
func (Destination) CanReadBack(context.Context, string) (bool, error) { return true, nil }

// Publish implements outputs.Destination.
func (d Destination) Publish(ctx context.Context, o outputs.Object) error {
	return d.In(o.Dir, func(dir *os.Root) error {
		return d.publish(dir, o, func(work string) error { return d.write(ctx, dir, work, o) })
	})
}

// publish gives o's name to the work file that create makes and syncs.
func (d Destination) publish(dir *os.Root, o outputs.Object, create func(work string) error) error {
	work := d.WorkName(o.ID)
	switch ours, err := sameFile(dir, work, dir, o.Name); {
	case err != nil:
		return err
	case ours:
		return disk.SyncDir(dir, path.Dir(o.Name))
	}
	// An earlier attempt's file may have other links, so it is never reused.
	if err := disk.IgnoreMissing(dir.Remove(work)); err != nil {
		return err
	}
	if err := create(work); err != nil {
		// The disk may be full, and this gives the room back.
		return errors.Join(err, disk.IgnoreMissing(dir.Remove(work)))
	}
	if err := disk.SyncDir(dir, "."); err != nil {
		return err
	}
	if !o.Replace {
		return d.link(dir, o)
	}
	if err := dir.Rename(work, o.Name); err != nil {
		return err
	}
	return disk.SyncDir(dir, ".")
}

func (d Destination) write(ctx context.Context, dir *os.Root, work string, o outputs.Object) error {
	f, err := dir.OpenFile(work, os.O_WRONLY|os.O_APPEND|os.O_CREATE|os.O_EXCL, d.Mode)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := keepMode(dir, f, o); err != nil { // before it holds a row
		return err
	}
	out := &draft{File: f, ctx: ctx}
	if err := o.Write(out); err != nil {
		return err
	}
	if err := out.check(filepath.Join(dir.Name(), work)); err != nil {
		return err
	}
	return seal(dir, f, o)
}

// seal makes a whole work file durable.
func seal(dir *os.Root, f *os.File, o outputs.Object) error {
	if err := keepMode(dir, f, o); err != nil {
		return err
	}
	return f.Sync()
}

// keepMode gives f the mode of the file that o is to replace, if any.
func keepMode(dir *os.Root, f *os.File, o outputs.Object) error {
	if !o.Replace {
		return nil
	}
	old, err := dir.Lstat(o.Name)
	if err != nil || !old.Mode().IsRegular() {
		return disk.IgnoreMissing(err)
	}
	return f.Chmod(old.Mode().Perm())
}

// Link gives a durable work file that the caller wrote its name. It is
// Publish without the writing.
func (d Destination) Link(o outputs.Object) error {
	return d.In(o.Dir, func(dir *os.Root) error { return d.link(dir, o) })
}

func (d Destination) link(dir *os.Root, o outputs.Object) error {
	err := LinkNew(dir, d.WorkName(o.ID), o.Name)
	if o.Unique && errors.Is(err, outputs.ErrNameTaken) {
		return disk.SyncDir(dir, path.Dir(o.Name)) // another replica has stored the same object
	}
	return err
}

// LinkNew durably gives the file old a second name, creating the folders in
// that. It is safe to repeat, and fails with outputs.ErrNameTaken if another
// file has the name.
func LinkNew(dir *os.Root, old, name string) error {
	if err := disk.MkdirAll(dir, path.Dir(name), sandbox.DirMode); err != nil {
		return err
	}
	switch err := dir.Link(old, name); {
	case errors.Is(err, fs.ErrExist):
		if ours, err := sameFile(dir, old, dir, name); !ours {
			return cmp.Or(err, fmt.Errorf("%s: %w", name, outputs.ErrNameTaken))
		}
	case err != nil:
		return err
	}
	return disk.SyncDir(dir, path.Dir(name))
}

func sameFile(dirA *os.Root, a string, dirB *os.Root, b string) (bool, error) {
	infoA, errA := dirA.Lstat(a)
	infoB, errB := dirB.Lstat(b)
	if errA != nil || errB != nil {
		return false, cmp.Or(disk.IgnoreMissing(errA), disk.IgnoreMissing(errB))
	}
	return os.SameFile(infoA, infoB), nil
}

// Release implements outputs.Destination.
func (d Destination) Release(o outputs.Object) error { return d.Remove(o.Dir, o.ID) }
