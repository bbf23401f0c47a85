// Package faulty runs a program on a disk that fails when a test says so, and
// that can lose what was not synced. The program is not changed for it: Linux
// hands its system calls to the test (trap_linux.go).
package faulty

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Disk knows what would survive a power loss, in some entries of a directory:
// the bytes that each file had when it was last synced, and the entries that
// each directory had. It is not safe for concurrent use.
type Disk struct {
	root  string
	names []string
	top   *node
	nodes map[uint64]*node // by inode
}

// node is a file or a directory, as it was last synced.
type node struct {
	file    *os.File // keeps its inode from being used again
	isDir   bool
	data    []byte
	entries map[string]*node
}

// NewDisk follows those names in root, and takes what they hold now for durable.
func NewDisk(root string, names ...string) (*Disk, error) {
	d := &Disk{root: root, names: names}
	return d, d.settle()
}

// Close lets go of the files.
func (d *Disk) Close() {
	for _, n := range d.nodes {
		n.file.Close()
	}
}

func (d *Disk) settle() (err error) {
	d.Close()
	d.nodes = map[uint64]*node{}
	if d.top, err = d.open(os.Open(d.root)); err != nil {
		return err
	}
	return d.syncTree(d.top)
}

func (d *Disk) syncTree(n *node) error {
	err := d.sync(n)
	for _, child := range n.entries {
		err = errors.Join(err, d.syncTree(child))
	}
	return err
}

// open takes over a file that has just been opened, and returns its node.
func (d *Disk) open(f *os.File, err error) (*node, error) {
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	inode := info.Sys().(*syscall.Stat_t).Ino
	if n := d.nodes[inode]; n != nil {
		return n, f.Close()
	}
	d.nodes[inode] = &node{file: f, isDir: info.IsDir()}
	return d.nodes[inode], nil
}

// Sync records the file or directory at path as durable.
func (d *Disk) Sync(path string) error {
	n, err := d.open(os.Open(path))
	if err != nil {
		return err
	}
	return d.sync(n)
}

func (d *Disk) sync(n *node) (err error) {
	if !n.isDir {
		n.data, err = n.read()
		return err
	}
	for { // an entry may go between the listing and its opening
		if n.entries, err = d.list(n); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

func (n *node) read() ([]byte, error) { return io.ReadAll(io.NewSectionReader(n.file, 0, 1<<40)) }

func (d *Disk) list(dir *node) (map[string]*node, error) {
	if _, err := dir.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	names, _ := dir.file.Readdirnames(-1) // one that was removed has none
	entries := map[string]*node{}
	for _, name := range names {
		if dir == d.top && !slices.Contains(d.names, name) {
			continue
		}
		child, err := d.open(os.Open(filepath.Join(pathOf(dir.file), name)))
		if err != nil {
			return nil, err
		}
		entries[name] = child
	}
	return entries, nil
}

// LosePower leaves on the disk only what was synced. With luck, each directory
// may instead have kept all of its changes, and each file all or some of its
// own. Nothing may be writing.
func (d *Disk) LosePower(luck *rand.Rand) error {
	if luck != nil {
		if err := d.keepSome(d.top, luck, map[*node]bool{}); err != nil {
			return err
		}
	}
	for _, name := range d.names {
		if err := os.RemoveAll(filepath.Join(d.root, name)); err != nil {
			return err
		}
	}
	return errors.Join(d.top.restore(d.root, map[*node]string{}), d.settle())
}

func (d *Disk) keepSome(n *node, luck *rand.Rand, seen map[*node]bool) error {
	if seen[n] {
		return nil
	}
	seen[n] = true
	if !n.isDir {
		now, err := n.read()
		n.data = tear(n.data, now, luck)
		return err
	}
	var err error
	if luck.IntN(2) == 0 {
		err = d.sync(n)
	}
	for _, name := range slices.Sorted(maps.Keys(n.entries)) {
		err = errors.Join(err, d.keepSome(n.entries[name], luck, seen))
	}
	return err
}

// tear returns what a file may hold, between what was synced and what is there now.
func tear(synced, now []byte, luck *rand.Rand) []byte {
	switch written := luck.IntN(len(now) + 1); luck.IntN(4) {
	case 0:
		return synced
	case 1:
		return now
	case 2:
		return slices.Concat(now[:written], synced[min(written, len(synced)):])
	default: // its length was recorded before its bytes
		return slices.Concat(synced, make([]byte, max(0, len(now)-len(synced))))
	}
}

// restore writes n at path. made holds the files so far, for hard links.
func (n *node) restore(path string, made map[*node]string) error {
	if first, ok := made[n]; ok {
		return os.Link(first, path)
	}
	if made[n] = path; !n.isDir {
		return os.WriteFile(path, n.data, 0o600)
	}
	err := os.MkdirAll(path, 0o700)
	for name, child := range n.entries {
		err = errors.Join(err, child.restore(filepath.Join(path, name), made))
	}
	return err
}

// pathOf returns a path that leads to an open file, whatever its name is now.
func pathOf(f *os.File) string { return fmt.Sprint("/proc/self/fd/", f.Fd()) }
