package file

import (
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"kayak/internal/disk"
	"kayak/internal/sandbox"
)

// MaxSyncs bounds the syncs that run side by side, and so their handles.
const MaxSyncs = 8

// Work is a durable work file, and the name that it is to take.
type Work struct {
	ID, Name string
	Size     int64
}

// LinkAll is Link for many files under dir, in order, with one sync for each
// folder. It stops before the first with anything amiss, which Link can
// explain, and returns how many have their names durably.
func (d Destination) LinkAll(dir string, works []Work) (linked int) {
	var folders []string
	for _, w := range works {
		folders = append(folders, path.Dir(w.Name))
	}
	err := d.In(dir, func(root *os.Root) error {
		if err := eachOnce(folders, func(folder string) error { return disk.MkdirAll(root, folder, sandbox.DirMode) }); err != nil {
			return err
		}
		for _, w := range works {
			old := d.WorkName(w.ID)
			if info, err := root.Lstat(old); err != nil || info.Size() != w.Size || root.Link(old, w.Name) != nil {
				break
			}
			linked++
		}
		return eachOnce(folders[:linked], func(folder string) error { return disk.SyncDir(root, folder) })
	})
	if err != nil {
		return 0
	}
	return linked
}

// eachOnce calls do for the distinct folders, side by side.
func eachOnce(folders []string, do func(folder string) error) error {
	var group errgroup.Group
	group.SetLimit(MaxSyncs)
	for _, folder := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		group.Go(func() error { return do(folder) })
	}
	return group.Wait()
}

// Remove removes the work files of objects under dir, as far as they exist.
func (d Destination) Remove(dir string, ids ...string) error {
	return d.In(dir, func(root *os.Root) (err error) {
		for _, id := range ids {
			err = errors.Join(err, disk.IgnoreMissing(root.Remove(d.WorkName(id))))
		}
		return err
	})
}
