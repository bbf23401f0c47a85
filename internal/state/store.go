package state

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"kayak/internal/disk"
)

// A checkpoint is kept in two files that are overwritten in turn, each synced
// before the next. Nothing acts on a checkpoint until both hold it, so either
// one alone is safe to resume from, whether a crash or later damage took the
// other. The files are padded, so that saving needs no room on a full disk.
var copies = [...]string{"checkpoint.a", "checkpoint.b"}

const (
	// Version is the format of the state directory.
	Version = 2

	header    = "kayak checkpoint %d %d %08x\n" // version, length and CRC of the JSON that follows
	smallest  = 16 << 10
	headroom  = 2 // a file grows to this many times its content
	readTries = 5
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// UpdateCRC extends a checksum of the kind that state files carry.
func UpdateCRC(crc uint32, data []byte) uint32 { return crc32.Update(crc, castagnoli, data) }

// NewID returns 80 random bits as text that is safe in a name.
func NewID() string {
	var id [10]byte
	rand.Read(id[:])
	return fmt.Sprintf("%x", id)
}

// Checkpoint returns a pipeline's checkpoint, or nil if it has never run.
func (d Dir) Checkpoint(pipeline string) (*Checkpoint, error) {
	c, err := readCheckpoint(d.Pipeline(pipeline))
	if c != nil {
		c.Pipeline = pipeline
	}
	return c, err
}

// Checkpoints returns those of all pipelines that have ever run. An error
// names the ones that could not be read, and the rest are still returned.
func (d Dir) Checkpoints() ([]*Checkpoint, error) {
	entries, err := os.ReadDir(d.path("pipelines"))
	errs := []error{disk.IgnoreMissing(err)}
	var all []*Checkpoint
	for _, e := range entries {
		if !e.IsDir() {
			continue
		}
		c, err := readCheckpoint(d.path("pipelines", e.Name()))
		if errs = append(errs, err); c == nil {
			continue
		}
		// A crash in mid-move leaves the old name in the checkpoint.
		if name, err := url.PathUnescape(e.Name()); err == nil && fileName(name) == e.Name() {
			c.Pipeline = name
		}
		all = append(all, c)
	}
	return all, errors.Join(errs...)
}

// readCheckpoint tries a few times, since a reader beside a busy apply may
// catch each copy in turn half written.
func readCheckpoint(dir string) (c *Checkpoint, err error) {
	for range readTries {
		if c, err = readEitherCopy(dir); !errors.Is(err, ErrNeedsRepair) {
			break
		}
	}
	return c, err
}

func readEitherCopy(dir string) (*Checkpoint, error) {
	// The staging directory is made after the first checkpoint.
	_, err := os.Stat(filepath.Join(dir, "staged"))
	started := err == nil
	var refusal error
	for _, name := range copies {
		path := filepath.Join(dir, name)
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		started = true
		c, err := decode(path, data)
		if c != nil {
			return c, nil
		}
		refusal = cmp.Or(refusal, err) // damage may look like a newer format
	}
	if !started || refusal != nil {
		return nil, refusal
	}
	return nil, fmt.Errorf("state %w: %s and its copy %s are both damaged or missing: restore %s from a backup, "+
		"or move that directory away to read the pipeline's inputs again from their start, which lands their rows a second time",
		ErrNeedsRepair, filepath.Join(dir, copies[0]), copies[1], dir)
}

// decode returns nil for a damaged copy.
func decode(path string, data []byte) (*Checkpoint, error) {
	var (
		version, length int
		crc             uint32
	)
	line, body, _ := bytes.Cut(data, []byte("\n"))
	fields, _ := fmt.Sscanf(string(line)+"\n", header, &version, &length, &crc)
	if version > Version {
		return nil, newerError(path, version, Version)
	}
	if fields != 3 || length <= 0 || length > len(body) || UpdateCRC(0, body[:length]) != crc {
		return nil, nil
	}
	c := new(Checkpoint)
	if err := json.Unmarshal(body[:length], c); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return c, nil
}

func newerError(path string, version, known int) error {
	return fmt.Errorf("state %w: %s has format %d, and this kayak reads up to %d: run the newer kayak that wrote it", ErrNeedsRepair, path, version, known)
}

// Resume returns a pipeline's checkpoint, ready to be acted on and saved
// again. It makes a first one if the pipeline has never run.
func (d Dir) Resume(pipeline string) (*Checkpoint, error) {
	c, err := d.Checkpoint(pipeline)
	if err != nil {
		return nil, err
	}
	if c == nil {
		c = &Checkpoint{Pipeline: pipeline, Owner: NewID()}
	}
	if err := disk.MkdirAll(disk.Host{}, d.Pipeline(pipeline), 0o700); err != nil {
		return nil, err
	}
	// A failure may have left the copies unequal, or one unsynced.
	if err := d.Save(c); err != nil {
		return nil, err
	}
	return c, disk.MkdirAll(disk.Host{}, d.Staged(pipeline), 0o700)
}

// Save makes c the durable checkpoint of its pipeline. If it fails, the
// checkpoint is either c or the one before.
func (d Dir) Save(c *Checkpoint) error {
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	data := append(fmt.Appendf(nil, header, Version, len(body), UpdateCRC(0, body)), body...)
	for _, name := range copies {
		if err := overwrite(filepath.Join(d.Pipeline(c.Pipeline), name), data); err != nil {
			return fmt.Errorf("save the checkpoint: %w", err)
		}
	}
	return nil
}

func overwrite(path string, data []byte) error {
	info, err := os.Stat(path)
	if err != nil || info.Size() < int64(len(data)) {
		data = append(data, bytes.Repeat([]byte("\n"), max(smallest, headroom*len(data))-len(data))...)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return disk.Replace(path, data) // half of a first copy would pass for damage
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, disk.SyncData(f), f.Close())
}

// Move gives the state of the pipeline from to the pipeline to, which Resume
// then makes durable. It does nothing if from has none.
func (d Dir) Move(from, to string) error {
	return disk.IgnoreMissing(os.Rename(d.Pipeline(from), d.Pipeline(to)))
}
