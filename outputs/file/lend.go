package file

import (
	"errors"
	"os"
	"path"

	"kayak/internal/disk"
	"kayak/outputs"
)

// Lend creates the work file of the object id under dir, and moves it to the root
// of keeper, where nothing that happens to dir can harm it. It keeps the mode,
// group and access lists of a file made in dir, so it can come back by TakeBack
// and need not be copied. Lend fails unless both are on one mount, and then
// leaves keeper nothing.
func (d Destination) Lend(dir, id string, keeper Destination) error {
	return d.with(dir, keeper, func(home, away *os.Root) error {
		// If this name cannot be removed, it is not in the way of a copy.
		first, kept := d.WorkName(id+"-lent"), keeper.WorkName(id)
		f, err := home.OpenFile(first, os.O_WRONLY|os.O_CREATE|os.O_EXCL, d.Mode)
		if err != nil {
			return err
		}
		if err := errors.Join(f.Close(), disk.LinkAcross(home, first, away, kept), home.Remove(first)); err != nil {
			return errors.Join(err, disk.IgnoreMissing(away.Remove(kept)))
		}
		return nil
	})
}

// TakeBack is Publish for an object whose bytes are in f, the file that was lent
// to keeper. keeper's link stays, and nothing may change the file any more.
func (d Destination) TakeBack(o outputs.Object, f *os.File, keeper Destination) error {
	return d.with(o.Dir, keeper, func(home, away *os.Root) error {
		return d.publish(home, o, func(work string) error {
			if err := seal(home, f, o); err != nil {
				return err
			}
			return disk.LinkAcross(away, keeper.WorkName(o.ID), home, work)
		})
	})
}

// HasBack reports whether the file that was lent to keeper has o's name, durably.
func (d Destination) HasBack(o outputs.Object, keeper Destination) (has bool, _ error) {
	err := d.with(o.Dir, keeper, func(home, away *os.Root) (err error) {
		if has, err = sameFile(away, keeper.WorkName(o.ID), home, o.Name); has {
			return disk.SyncDir(home, path.Dir(o.Name))
		}
		return err
	})
	return has, err
}

// with calls do with the directory dir under d's root, and with other's root.
func (d Destination) with(dir string, other Destination, do func(ours, others *os.Root) error) error {
	return other.In("", func(others *os.Root) error {
		return d.In(dir, func(ours *os.Root) error { return do(ours, others) })
	})
}
